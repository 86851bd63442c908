// The sign-in token outlives the tab and the server, so that either can be restarted in the middle of a session.
// It belongs to one window at a time. Any other could answer in this person's name, or sign them out by lying idle.

import { inBrowser } from "./storage.js";

const HANDOVER_MS = 1000; // a page that is being reloaded lets go well within this

let own = null;
let letGo = () => {};

/** Resolves to whether this window got it. The browser lets go of it when the window closes. */
function hold(value, options = {}) {
  const held = new Promise((resolve) => (letGo = resolve));
  return new Promise((resolve) => {
    const keep = () => {
      resolve(true);
      return held;
    };
    // Without storage there are no locks either, and no other window can have the token.
    if (!navigator.locks) return resolve(true);
    navigator.locks.request(`seat ${value}`, options, keep).catch((error) => resolve(error.name === "SecurityError"));
  });
}

export const token = {
  get: () => own,

  /** Takes up the stored one, unless another window has it. */
  async resume() {
    const stored = inBrowser.get("seat");
    if (stored && (await hold(stored, { signal: AbortSignal.timeout(HANDOVER_MS) }))) own = stored;
  },

  set(value) {
    own = value;
    hold(value);
    inBrowser.set("seat", value);
  },

  clear() {
    if (inBrowser.get("seat") === own) inBrowser.set("seat", null);
    own = null;
    letGo();
  },
};

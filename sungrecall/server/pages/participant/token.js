// The sign-in token outlives the tab and the server, so that either can be restarted in the middle of a session.
// It belongs to one window at a time. Any other could answer in this person's name, or sign them out by lying idle.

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
    navigator.locks.request(`seat ${value}`, options, keep).catch(() => resolve(false));
  });
}

export const token = {
  get: () => own,

  /** Takes up the stored one, unless another window has it. */
  async resume() {
    const stored = localStorage.getItem("seat");
    if (stored && (await hold(stored, { signal: AbortSignal.timeout(HANDOVER_MS) }))) own = stored;
  },

  set(value) {
    own = value;
    hold(value);
    localStorage.setItem("seat", value);
  },

  clear() {
    if (localStorage.getItem("seat") === own) localStorage.removeItem("seat");
    own = null;
    letGo();
  },
};

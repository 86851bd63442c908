// Notices that the participant has walked away.

import { button, closeNotice, showNotice } from "./screen.js";
import { request } from "./server.js";
import { whileSpeaking } from "./spoken.js";
import { text } from "./texts.js";
import { token } from "./token.js";

const WARNING_SECONDS = 30;
const REPORT_SECONDS = 10;

let active = 0;
let reported = 0;
let limit = Infinity;

export function noteActivity() {
  active = performance.now();
  if (token.get() && active - reported > REPORT_SECONDS * 1000) {
    reported = active;
    request("PUT", "seat").catch(() => {});
  }
}

/** Gives up sooner than usual, and with no warning, as on the last screen. */
export function waitAtMost(seconds) {
  limit = seconds;
}

export const IDLE = Symbol();

/** Resolves to IDLE after `seconds` with no touch, key or sound, or to nothing at a shorter limit. */
export function idleSpell(signal, seconds) {
  noteActivity();
  limit = Infinity;
  let warned = false;
  return new Promise((resolve) => {
    const timer = setInterval(() => {
      const idle = (performance.now() - active) / 1000;
      if (idle > Math.min(seconds, limit)) return resolve(limit === Infinity ? IDLE : undefined);
      const warn = limit === Infinity && idle > seconds - Math.min(WARNING_SECONDS, seconds / 2);
      if (warn && !warned) showNotice(text("still_there"), "", button(text("still_here"), closeNotice));
      warned = warn;
    }, 250);
    signal.addEventListener("abort", () => clearInterval(timer));
  });
}

whileSpeaking(noteActivity);
for (const type of ["pointerdown", "keydown", "wheel"]) addEventListener(type, noteActivity, { capture: true });

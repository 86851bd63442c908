// Signs out an experimenter who has walked away, and keeps one who is still at work signed in.

import { face, request, signedIn, signOut } from "./server.js";

const IDLE_SECONDS = 300;
const REPORT_SECONDS = 60; // the server lets a token lapse too, and reading asks nothing of it

let timer;
let reported = Date.now();

/** A kiosk's screen is for the next participant. A host's is the experimenter's own. */
async function leave() {
  signOut();
  if ((await face) === "kiosk") location.replace("/");
}

export function noteActivity() {
  clearTimeout(timer);
  timer = setTimeout(leave, IDLE_SECONDS * 1000);
  if (signedIn() && Date.now() - reported > REPORT_SECONDS * 1000) {
    reported = Date.now();
    request("PUT", "door").catch(() => {});
  }
}

for (const type of ["pointerdown", "keydown", "wheel"]) addEventListener(type, noteActivity);
// A report's frame keeps its events to itself, and sends a message instead.
addEventListener("message", ({ source }) => source === document.querySelector("iframe")?.contentWindow && noteActivity());

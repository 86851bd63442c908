// Plays the model and takes, one sound at a time.

import { request } from "./server.js";

const PAUSE_MS = 500;
const AROUND = 0.25; // seconds on each side of a passage
const audio = new Audio();
let playing = null; // { control }

export function stopPlaying() {
  audio.pause();
  playing?.control.setAttribute("aria-pressed", "false");
  playing = null;
}

export const modelOf = (task) => ({ fetched: () => request("POST", "model", task) });
export const takeOf = (number, seconds) => ({ fetched: () => request("GET", `takes/${number}`), seconds });

/** The `sounds` in turn, once or until something else is played. Pressing the same `control` again stops them. */
export async function play(control, sounds, loops = false) {
  const wasOn = playing?.control === control;
  stopPlaying();
  if (wasOn) return;
  const mine = (playing = { control });
  let addresses = [];
  control.setAttribute("aria-pressed", "true");
  try {
    addresses = await Promise.all(sounds.map(async ({ fetched }) => URL.createObjectURL(await (await fetched()).blob())));
    for (let turn = 0; playing === mine && (loops || turn < sounds.length); turn++) {
      const [from, to] = sounds[turn % sounds.length].seconds ?? [0, Infinity];
      audio.src = addresses[turn % sounds.length];
      audio.currentTime = Math.max(from - AROUND, 0);
      await audio.play();
      while (playing === mine && !audio.ended && audio.currentTime < to + AROUND) await new Promise((wake) => setTimeout(wake, 20));
      if (playing === mine) audio.pause();
      if (loops) await new Promise((wake) => setTimeout(wake, PAUSE_MS));
    }
  } finally {
    addresses.forEach(URL.revokeObjectURL);
    if (playing === mine) stopPlaying();
  }
}

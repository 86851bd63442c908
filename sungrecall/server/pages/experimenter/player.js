// Plays a take's sounds, one at a time, with the roll's playhead following.

import { noteActivity } from "./idle.js";
import { button } from "./parts.js";
import { fetchBlob } from "./server.js";

const LOOP_MARGIN = 0.08; // seconds on each side of a note

/** Gives a function that makes a button for one sound, which goes round and round any note that `note` gives. */
export function player(roll, draft, signal) {
  const audio = new Audio();
  let loop = () => null; // the seconds between which it goes round
  let playing = null; // the button whose sound is on, or on its way

  function switchTo(control) {
    audio.pause();
    playing?.setAttribute("aria-pressed", "false");
    playing = control;
    playing?.setAttribute("aria-pressed", "true");
  }

  function follow() {
    const [from, to] = loop() ?? [0, Infinity];
    if (!audio.paused && (audio.currentTime >= to || audio.currentTime < from - LOOP_MARGIN)) audio.currentTime = from;
    roll.showPlayhead(audio.paused ? null : audio.currentTime);
    if (!audio.paused) requestAnimationFrame(follow);
  }

  async function play(control, path) {
    await draft.saved;
    const sound = await fetchBlob("GET", path);
    if (playing !== control) return URL.revokeObjectURL(sound);
    URL.revokeObjectURL(audio.src);
    audio.src = sound;
    audio.loop = Boolean(loop());
    audio.currentTime = loop()?.[0] ?? 0;
    await audio.play();
    follow();
  }

  async function toggle(control, path, note) {
    if (playing === control) return switchTo(null);
    switchTo(control);
    loop = () => note?.() && [Math.max(note()[0] - LOOP_MARGIN, 0), note()[1] + LOOP_MARGIN];
    try {
      await play(control, path);
    } catch (error) {
      if (playing !== control) return; // it was stopped before it began
      switchTo(null);
      throw error;
    }
  }

  audio.addEventListener("ended", () => switchTo(null));
  audio.addEventListener("timeupdate", noteActivity);
  signal.addEventListener("abort", () => switchTo(null));
  return (label, path, note) => button(label, ({ target }) => toggle(target, path, note), { class: "primary", "aria-pressed": "false" });
}

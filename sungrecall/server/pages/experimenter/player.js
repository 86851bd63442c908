// Plays a take's sounds, one at a time, with the roll's playhead following.

import { noteActivity } from "./idle.js";
import { button } from "./parts.js";
import { fetchBlob } from "./server.js";

/** Gives a function that makes a button for one sound. */
export function player(roll, draft, signal) {
  const audio = new Audio();
  let playing = null; // the button whose sound is on, or on its way

  function switchTo(control) {
    audio.pause();
    playing?.setAttribute("aria-pressed", "false");
    playing = control;
    playing?.setAttribute("aria-pressed", "true");
  }

  function follow() {
    roll.showPlayhead(audio.paused ? null : audio.currentTime);
    if (!audio.paused) requestAnimationFrame(follow);
  }

  async function play(control, path) {
    await draft.saved;
    const sound = await fetchBlob("GET", path);
    if (playing !== control) return URL.revokeObjectURL(sound);
    URL.revokeObjectURL(audio.src);
    audio.src = sound;
    await audio.play();
    follow();
  }

  async function toggle(control, path) {
    if (playing === control) return switchTo(null);
    switchTo(control);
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
  return (label, path) => button(label, ({ target }) => toggle(target, path), { class: "primary", "aria-pressed": "false" });
}

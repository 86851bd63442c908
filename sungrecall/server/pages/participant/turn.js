// The bar above every screen of a visit: whose turn it is, the way out, and the way back to the last question.

import { html, present } from "../common/dom.js";
import { guardAgainstPresses } from "./guard.js";
import { actions, button, codeBadge, quietButton, resumeScreen } from "./screen.js";
import { hush } from "./spoken.js";
import { text } from "./texts.js";

const bar = document.getElementById("turn");
const question = document.getElementById("stop");

let isKept; // whether stopping would keep anything of this visit, if that is known
let isUnsent = false; // whether a finished take is still only in this browser

/** Sends "pause" when Stop is pressed, and "stop" when that is confirmed. */
export const turn = new EventTarget();

/** The ID keeps its own direction of writing. */
function whose(participant) {
  const [before, ...after] = text("whose_turn").split("{id}");
  return html("span", { class: "whose" }, participant && [before, after.map((rest) => [html("bdi", {}, participant), rest])]);
}

/** It takes a step's view, or as much of one as is known yet. */
export function showTurn({ participant, is_kept, part, parts, return_code }) {
  isKept = is_kept;
  const stop = button(text("stop"), () => askToStop(participant, return_code), { class: "stop" });
  const place = parts > 1 && html("span", { class: "part", dir: "ltr" }, text("part", { part, parts }));
  bar.replaceChildren(...present([place, whose(participant), stop]));
  bar.hidden = false;
}

/** What the microphone gives is stored before the server next describes a step. */
export function noteRecording() {
  isKept = true;
}

export function noteUnsent(value) {
  isUnsent = value;
}

export function hideTurn() {
  bar.hidden = true;
  bar.replaceChildren();
  question.close();
  question.replaceChildren();
}

/** Resolves when Back is pressed. */
export const offerWayBack = () => new Promise((resolve) => bar.prepend(button(text("back"), resolve, { class: "back" })));

/** While an answer is on its way, it is not known which question is the last. */
export async function withoutWayBack(answering) {
  const back = bar.querySelector(".back");
  back?.toggleAttribute("disabled", true);
  const reply = await answering;
  back?.toggleAttribute("disabled", false);
  return reply;
}

export const withdrawWayBack = () => bar.querySelector(".back")?.remove();

export const stopped = (signal) => new Promise((resolve) => turn.addEventListener("stop", resolve, { signal }));

function askToStop(participant, code) {
  hush();
  turn.dispatchEvent(new Event("pause"));
  const consequence = isKept !== undefined && html("p", {}, text(isKept ? "stop_text" : "declined_text"));
  const loss = isUnsent && html("p", { class: "error" }, text("unsent"));
  const wayBack = isKept && code && [codeBadge("return_code", code), html("p", {}, text("return_code_text"))];
  const stop = button(text("stop_now"), () => turn.dispatchEvent(new Event("stop")));
  const carryOn = quietButton(text("continue"), closeQuestion);
  question.replaceChildren(...present([whose(participant), html("h2", {}, text("stop_question")), consequence, loss, wayBack, actions(stop, carryOn)]));
  question.showModal();
  guardAgainstPresses();
}

function closeQuestion() {
  question.close();
  resumeScreen();
}

addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || event.isComposing) return;
  event.preventDefault();
  if (event.repeat) return;
  if (question.open) closeQuestion();
  else bar.querySelector(".stop")?.click();
});

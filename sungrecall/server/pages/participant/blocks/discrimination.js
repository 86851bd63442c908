import { html } from "../../common/dom.js";
import { icon } from "../icons.js";
import { button, heading, show } from "../screen.js";
import { runSoundStep } from "../server.js";
import { introduce } from "../singing.js";
import { text } from "../texts.js";
import { withdrawWayBack } from "../turn.js";

let answeredIn = null; // the visit in which a pair has just been answered, so that the next follows by itself

export default async (step, answer, signal) => {
  const follows = answeredIn === signal && !step.key.endsWith(":1") && !document.querySelector("dialog:modal");
  answeredIn = null;
  if (!follows && !(await introduce(step, "discrimination", "range"))) return answer("skip");

  const verdict = follows && step.last_was_right !== null && text(step.last_was_right ? "was_right" : "was_wrong");
  withdrawWayBack();
  show("listen", html("div", { class: "cue" }, html("div", { class: "halo" }, icon("listen")), heading(text("listen"))), verdict && html("p", { class: "badge" }, verdict));
  const outcome = await runSoundStep(signal, step.key, () => {}, { listens: false }).outcome;
  if (!outcome.played) return outcome;

  const choice = await new Promise((resolve) => {
    const choices = ["higher", "lower"].map((name) => button(text(name), () => resolve(name), {}));
    show("choice", heading(text("discrimination_question")), html("div", { class: "choices" }, choices));
  });
  answeredIn = signal;
  return answer(choice);
};

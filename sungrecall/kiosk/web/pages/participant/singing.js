// The steps that use the microphone: before, during and after.

import { html } from "../common/dom.js";
import { feedback } from "./feedback.js";
import { icon } from "./icons.js";
import { noteActivity } from "./idle.js";
import { ask, experimenterLink, heading, quietButton, show } from "./screen.js";
import { openMicrophone } from "./server.js";
import { problemText, text } from "./texts.js";
import { Trace } from "./trace.js";
import { noteRecording, withdrawWayBack } from "./turn.js";

const SINGING = ["sing", "low", "high"];
const SECONDS_BEFORE_FINISH = 2; // a press before then is a reaction to the green screen, and would use up the attempt

/**
 * A block's page. `introduction` and `success` name texts, and the first is the block's type unless it is given.
 * With `along`, the singer follows the melody as it plays.
 */
export const microphoneStep =
  ({ introduction, picture = "melody", success, along = false }) =>
  async (step, answer, signal) => {
    if (!(await introduce(step, introduction ?? step.type, picture))) return answer("skip");
    const outcome = await record(step, signal, along);
    if (outcome.feedback) await feedback(outcome.feedback);
    if (outcome.done && success) await ask("passed", { picture: "done", title: text(success), action: text("continue") });
    return outcome;
  };

function introduce(step, name, picture) {
  if (step.problem) {
    return ask("problem", {
      picture: "again",
      title: text("problem"),
      body: problemText(step.problem),
      extra: experimenterLink(),
      action: text("try_again"),
      other: step.may_skip && text("skip"),
    });
  }
  return ask(step.trial ? "ready" : name, {
    picture,
    title: text(name, step),
    body: text(`${name}_text`),
    extra: step.attempts > 1 && html("p", { class: "badge" }, text("attempt", step)),
    action: text(step.trial ? "play" : "start"),
  });
}

/** Colour, picture and words all change together, so that any one of them says when to sing. */
async function record(step, signal, along) {
  const trace = step.target && new Trace(step.target, along);
  const halo = html("div", { class: "halo" });
  const [title, hint] = [heading(""), html("p", { class: "lead" })];
  const finish = quietButton(text("finished_singing"), () => microphone.finish());
  const cue = html("div", { class: "cue", "aria-live": "assertive" }, halo, html("div", {}, title, hint));
  let offer;
  const offerToFinish = () => {
    finish.disabled = false;
    finish.focus();
  };
  const enter = (phase, picture) => {
    const name = phase === "sing" && !step.trial ? "check_sing" : phase;
    document.body.dataset.screen = SINGING.includes(phase) ? "sing" : phase;
    halo.replaceChildren(picture ?? icon(phase));
    title.textContent = text(name);
    hint.textContent = phase === "wait" ? "\u00a0" : text(`${name}_text`);
    finish.disabled = true;
    clearTimeout(offer);
    if (phase === "sing" && step.trial && !along) offer = setTimeout(offerToFinish, SECONDS_BEFORE_FINISH * 1000);
  };

  withdrawWayBack();
  noteRecording();
  show("wait", cue, trace?.element, html("div", { class: "actions" }, finish));
  enter("wait");
  const microphone = openMicrophone(signal, step.key, (event) => {
    noteActivity();
    trace?.hear(event);
    if (event.event === "level") halo.style.setProperty("--level", Math.min(Math.max(1 + event.db / 55, 0), 1));
    if (event.event !== "phase") return;
    if (event.phase === "count_in") enter("count_in", html("b", {}, event.beats - event.beat + 1));
    else enter(event.phase === "done" ? "wait" : event.phase);
  });
  return microphone.outcome;
}

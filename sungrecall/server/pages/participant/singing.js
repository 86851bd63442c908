// The steps that use the microphone: before, during and after.

import { html } from "../common/dom.js";
import { feedback } from "./feedback.js";
import { icon } from "./icons.js";
import { noteActivity } from "./idle.js";
import { ask, experimenterLink, heading, paragraphs, quietButton, show } from "./screen.js";
import { runSoundStep } from "./server.js";
import { problemText, text } from "./texts.js";
import { Trace } from "./trace.js";
import { noteRecording, withdrawWayBack } from "./turn.js";

const SINGING = ["sing", "low", "high"];
const SECONDS_BEFORE_FINISH = 2; // a press before then is a reaction to the green screen, and would use up the attempt
const SECONDS_BETWEEN_TRIES = 1;
const SCREEN_OF_CUE = { melody: "listen", delay: "retain", start_note: "start_note", beat: "count_in", go: "sing" };
const BEATS = 4;

/**
 * A block's page. `introduction` and `success` name texts, and the first is the block's type unless it is given.
 * With `along`, the singer follows the melody as it plays.
 */
export const microphoneStep =
  ({ introduction, picture = "melody", success, along = false }) =>
  async (step, answer, signal) => {
    if (!(await introduce(step, introduction ?? step.type, picture))) return answer("skip");
    let outcome = await record(step, signal, along);
    while (outcome.wait && (await waitForTurn(outcome.wait, signal))) outcome = await record(step, signal, along, outcome.wait);
    if (outcome.feedback) await feedback(outcome.feedback);
    if (outcome.done && success) await ask("passed", { picture: "done", title: text(success), action: text("continue") });
    return outcome;
  };

/** False if they have pressed Stop meanwhile, so that nothing should begin by itself. */
async function waitForTurn(reason, signal) {
  noteActivity();
  showWaiting(reason);
  await new Promise((resolve) => setTimeout(resolve, SECONDS_BETWEEN_TRIES * 1000));
  signal.throwIfAborted();
  return !document.querySelector("dialog:modal");
}

function showWaiting(reason) {
  if (document.body.dataset.screen !== "waiting") show("waiting", icon("wait"), heading(text("wait")), html("p", { class: "lead" }, text(reason)));
}

const wordsOf = ({ words }) =>
  (words?.title || words?.lyrics) &&
  html("div", { class: "words" }, words.title && html("h2", {}, words.title), words.lyrics && paragraphs(words.lyrics));

/** Resolves to false if they skip the step. */
export function introduce(step, name, picture) {
  const words = wordsOf(step);
  const task = [text(step.hearings === 0 ? "from_memory_text" : `${name}_text`), step.metronome && text("metronome_text")].filter(Boolean).join("\n\n");
  if (step.problem) {
    const reminder = html("div", { class: "reminder" }, html("h2", {}, text(name, step)), paragraphs(task));
    return ask("problem", {
      picture: !words && "again",
      title: text("problem"),
      body: problemText(step.problem),
      extra: [reminder, words, experimenterLink()],
      action: text("try_again"),
      other: step.may_skip && text("skip"),
    });
  }
  return ask(step.trial ? "ready" : name, {
    picture: !words && picture,
    title: text(name, step),
    body: task,
    extra: [words, step.attempts > 1 && html("p", { class: "badge" }, text("attempt", step))],
    action: text(step.hearings ? "play" : "start"),
  });
}

/** Colour, picture and words all change together, so that any one of them says when to sing. */
async function record(step, signal, along, waited) {
  let trace;
  let current;
  const halo = html("div", { class: "halo" });
  const [title, hint] = [heading(""), html("p", { class: "lead" })];
  const finish = quietButton(text("finished_singing"), () => microphone.finish());
  const cue = html("div", { class: "cue", "aria-live": "assertive" }, halo, html("div", {}, title, hint));
  const warning = html("p", { class: "badge", role: "status", hidden: true }, text("sending"));
  let offer;
  const offerToFinish = () => {
    finish.disabled = false;
    finish.focus();
  };
  const enter = (phase, picture) => {
    if (phase === "sing" && current === phase) return; // the signal to sing and the microphone both say so
    current = phase;
    const name = phase === "sing" && !step.trial ? "check_sing" : phase;
    document.body.dataset.screen = SINGING.includes(phase) ? "sing" : phase;
    halo.replaceChildren(picture ?? icon(phase === "start_note" ? "listen" : phase));
    title.textContent = text(name);
    hint.textContent = phase === "wait" ? "\u00a0" : text(`${name}_text`);
    finish.disabled = true;
    clearTimeout(offer);
    if (phase === "sing" && step.trial && !along) offer = setTimeout(offerToFinish, SECONDS_BEFORE_FINISH * 1000);
  };

  withdrawWayBack();
  noteRecording();
  const begin = () => {
    trace = step.target && new Trace(step.target, along);
    show("wait", cue, trace?.element, wordsOf(step), html("div", { class: "actions" }, finish), warning);
    enter("wait");
  };
  const follow = ({ part, number }) => {
    if (part === "beat") enter("count_in", html("b", {}, BEATS - number + 1));
    else if (part in SCREEN_OF_CUE) enter(SCREEN_OF_CUE[part]);
    if (part === "melody" && step.hearings > 1) title.textContent = text("hearing", { number, hearings: step.hearings });
  };
  if (!waited) begin();
  const microphone = runSoundStep(signal, step.key, (event) => {
    if (!cue.isConnected) begin();
    noteActivity();
    trace?.hear(event);
    if (event.event === "cue") follow(event);
    if (event.event === "connection") warning.hidden = event.is_up;
    if (event.event === "level") halo.style.setProperty("--level", Math.min(Math.max(1 + event.db / 55, 0), 1));
    if (event.event !== "phase") return;
    if (event.phase === "count_in") enter("count_in", html("b", {}, event.beats - event.beat + 1));
    else if (event.phase !== "listen" || step.hearings !== 0) enter(event.phase === "done" ? "wait" : event.phase);
  });
  const running = setInterval(noteActivity, 1000); // a long delay has no events, and is no idleness
  return microphone.outcome.finally(() => clearInterval(running));
}

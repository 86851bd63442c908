// The answers stay in one place throughout, and can be given from the moment that the second tone begins.

import { html } from "../../common/dom.js";
import { settle } from "../guard.js";
import { button, heading, show } from "../screen.js";
import { runSoundStep } from "../server.js";
import { introduce } from "../singing.js";
import { text } from "../texts.js";
import { withdrawWayBack } from "../turn.js";

const KEYS = { ArrowUp: "higher", ArrowDown: "lower" };

export default async (step, answer, signal) => {
  const follows = step.follows_answer && !step.opens_block && !document.querySelector("dialog:modal");
  if (!follows && !(await introduce(step, "discrimination", "range"))) return answer("skip");
  withdrawWayBack();

  const { choice, open, close } = showChoices(follows && step.last_was_right !== null && text(step.last_was_right ? "was_right" : "was_wrong"));
  let opening;
  const onEvent = ({ phase }) => phase === "listen" && (opening = setTimeout(open, 1000 * step.second_tone));
  signal.addEventListener("abort", close);
  try {
    const outcome = await runSoundStep(signal, step.key, onEvent, { listens: false }).outcome;
    if (!outcome.played) return outcome;
    open();
    return await answer(await choice);
  } finally {
    clearTimeout(opening);
    signal.removeEventListener("abort", close);
    close();
  }
};

function showChoices(verdict) {
  const title = heading(text("listen"));
  const keys = new AbortController();
  const buttons = {};
  let isChosen = false;
  const choice = new Promise((resolve) => {
    const pick = (name) => () => {
      if (isChosen) return;
      isChosen = true;
      buttons[name].setAttribute("aria-current", "true");
      resolve(name);
    };
    for (const name of Object.values(KEYS)) buttons[name] = button(text(name), pick(name), { disabled: true });
  });
  show("listen", title, html("p", { class: "lead verdict" }, verdict || "\u00a0"), html("div", { class: "choices pair" }, Object.values(buttons)));

  const onKey = (event) => {
    if (!(event.key in KEYS) || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) buttons[KEYS[event.key]].click();
  };
  addEventListener("keydown", onKey, { capture: true, signal: keys.signal });

  function open() {
    document.body.dataset.screen = "choice";
    title.textContent = text("discrimination_question");
    for (const each of Object.values(buttons)) each.disabled = false;
    settle();
  }
  return { choice, open, close: () => keys.abort() };
}

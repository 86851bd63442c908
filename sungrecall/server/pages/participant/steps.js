// Shows whatever the server says that the visit has come to, until it is over. Nothing is kept from screen to screen.

import { html } from "../common/dom.js";
import { waitAtMost } from "./idle.js";
import { adviceToReturn } from "./prolific.js";
import { waitInQueue } from "./queue.js";
import { ask, experimenterLink, show, showProgress } from "./screen.js";
import { call, signOut } from "./server.js";
import { speak, spokenText, useSpokenTexts } from "./spoken.js";
import { text, useTexts } from "./texts.js";
import { hideTurn, offerWayBack, showTurn, withdrawWayBack, withoutWayBack } from "./turn.js";

const LAST_SCREEN_SECONDS = 20;
const pages = new Map();

/** All are loaded at the start, since a script that is first asked for while the server is down would stay missing. */
export function loadPages(names) {
  return Promise.all(names.map(async (name) => pages.set(name, (await import(`./blocks/${name}.js`)).default)));
}

export const needsHelp = (reply) => ["disk_full", "write_failed", "fault", "too_many_faults"].includes(reply.refusal);

export const askForHelp = ({ refusal }) =>
  ask("stopped", {
    picture: "alert",
    title: text("stopped"),
    body: text(refusal),
    extra: [refusal === "too_many_faults" && adviceToReturn(), experimenterLink()],
    action: text("try_again"),
  });

const explainUnreachable = () =>
  ask("problem", { picture: "alert", title: text("problem"), body: text("no_connection"), extra: experimenterLink(), action: text("try_again") });

/** `goodbye` shows the last screen, if the usual one will not do. */
export async function runSteps(signal, goodbye) {
  for (let reply = {}; ; ) {
    const view = await call(signal, "GET", "step");
    if (view.type === "goodbye") return end(view, goodbye);
    if (view.waiting) await waitInQueue(view.waiting);
    else reply = needsHelp(view) ? view : await runStep(signal, { ...view, follows_answer: reply.was_answer });
    if (reply.declined) return farewell("declined", adviceToReturn());
    if (reply.is_unreachable) await explainUnreachable();
    if (needsHelp(reply)) await askForHelp(reply);
    reply = { was_answer: reply.was_answer && !view.waiting };
  }
}

async function runStep(signal, step) {
  useTexts(step.texts);
  useSpokenTexts(step.spoken_texts);
  showProgress(step.progress);
  const answer = async (value) => ({ was_answer: true, ...(await withoutWayBack(call(signal, "POST", "step", { key: step.key, value }))) });
  const shown = pages.get(step.page)(step, answer, signal);
  showTurn(step);
  if (document.body.dataset.screen !== "listen") speak((step.problem && spokenText("problem")) || step.spoken, Boolean(step.opens_block || step.question || step.problem));
  const wentBack = step.may_go_back && offerWayBack().then(() => null);
  const reply = await (wentBack ? Promise.race([shown, wentBack]) : shown);
  withdrawWayBack();
  if (reply) return reply;
  show("wait"); // the screen that is being left must take no answer
  return call(signal, "POST", "step/back", {});
}

function end(view, goodbye) {
  useTexts(view.texts);
  useSpokenTexts(view.spoken_texts);
  hideTurn();
  return goodbye?.(view) ?? farewell("goodbye", view.id && html("p", { class: "badge" }, text("id_issued", view)));
}

/** The visit is over as this is shown, so whoever sits down next can get nothing of it. */
async function farewell(name, extra) {
  signOut();
  hideTurn();
  waitAtMost(LAST_SCREEN_SECONDS);
  showProgress(null);
  const picture = name === "goodbye" && "done";
  await ask(name, { picture, title: text(name), body: text(`${name}_text`), extra, action: text("finish"), spoken: spokenText(name) });
}

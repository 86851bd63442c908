// Shows whichever step the server says is next, until there is none.

import { html } from "../common/dom.js";
import { waitAtMost } from "./idle.js";
import { actions, ask, button, experimenterLink, heading, paragraphs, quietButton, show, showProgress } from "./screen.js";
import { call } from "./server.js";
import { singStep } from "./singing.js";
import { text, useTexts } from "./texts.js";
import { askTyped } from "./typing.js";

const LAST_SCREEN_SECONDS = 20;

export const needsHelp = (reply) => ["disk_full", "write_failed", "fault"].includes(reply.refusal);

export const askForHelp = ({ refusal }) =>
  ask("stopped", {
    picture: "alert",
    title: text("stopped"),
    body: text(refusal),
    extra: experimenterLink(),
    action: text("try_again"),
  });

export async function runSteps(signal) {
  for (let reply = {}; ; ) {
    const step = needsHelp(reply) ? reply : await call(signal, "GET", "step");
    if (needsHelp(step)) {
      await askForHelp(step);
      reply = {};
      continue;
    }
    useTexts(step.texts);
    showProgress(step.progress);
    if (step.type === "goodbye") return farewell("goodbye", step.id);
    const answer = (value) => call(signal, "POST", "step", { key: step.key, value });
    reply = await (STEPS[step.type] ?? singStep)(step, answer, signal);
    if (reply.declined) return farewell("declined");
  }
}

function farewell(name, id) {
  waitAtMost(LAST_SCREEN_SECONDS);
  showProgress(null);
  const picture = name === "goodbye" && "done";
  const extra = id && html("p", { class: "badge" }, text("id_issued", { id }));
  return ask(name, { picture, title: text(name), body: text(`${name}_text`), extra, action: text("finish") });
}

const page = (step) => [heading(step.title), html("div", { class: "document", tabindex: 0 }, paragraphs(step.text))];

const STEPS = {
  // Neither button has the focus, so that agreeing is never a slip of the finger.
  consent: (step, answer) =>
    new Promise((resolve) => {
      const agree = button(text("agree"), () => resolve(true), { class: "primary" });
      show("consent", page(step), actions(agree, quietButton(text("decline"), () => resolve(false))));
    }).then(answer),

  instructions: (step, answer) =>
    new Promise((resolve) => {
      show("instructions", page(step), actions(button(text("continue"), () => resolve(true))));
    }).then(answer),

  questions: ({ question }, answer) => (question.type === "choice" ? choose(question).then(answer) : type(question, answer)),
};

function choose(question) {
  return new Promise((resolve) => {
    const choices = question.choices.map((choice) => button(choice, () => resolve(choice), {}));
    show(
      "choice",
      heading(question.text),
      html("div", { class: choices.length > 5 ? "choices many" : "choices" }, choices),
      question.optional && actions(quietButton(text("skip"), () => resolve(""))),
    );
  });
}

async function type(question, answer) {
  const form = {
    title: question.text,
    numeric: question.type === "number",
    longest: 2000,
    back: question.optional && text("skip"),
  };
  for (;;) {
    form.value = (await askTyped(question.type, form)) ?? "";
    const reply = await answer(form.value);
    if (!reply.refusal?.startsWith("answer_")) return reply;
    form.error = text(reply.refusal, question);
  }
}

import { html } from "../../common/dom.js";
import { actions, button, heading, quietButton, show } from "../screen.js";
import { text } from "../texts.js";
import { askTyped } from "../typing.js";

export default ({ question }, answer) => (question.type === "choice" ? choose(question).then(answer) : type(question, answer));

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

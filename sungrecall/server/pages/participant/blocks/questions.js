import { html } from "../../common/dom.js";
import { actions, button, heading, quietButton, show } from "../screen.js";
import { text } from "../texts.js";
import { askTyped } from "../typing.js";

export default ({ question, given }, answer) => {
  const pick = { choice: choose, rating: rate }[question.type];
  return pick ? pick(question, given).then(answer) : type(question, given, answer);
};

/** In a row, unless every point has a label. */
function rate({ text: asked, points, labels, optional }, given) {
  const isLabelled = labels.length === points.length;
  return new Promise((resolve) => {
    const choices = points.map(String).map((point, index) =>
      button(isLabelled ? labels[index] : point, () => resolve(point), { "aria-current": point === given && "true" }),
    );
    const ends = labels.map((label) => html("span", {}, label));
    show(
      "choice",
      heading(asked),
      isLabelled ? html("div", { class: "choices" }, choices) : html("div", { class: "rating" }, html("div", { class: "choices" }, choices), html("p", {}, ends)),
      optional && actions(quietButton(text("skip"), () => resolve(""))),
    );
  });
}

function choose(question, given) {
  return new Promise((resolve) => {
    const choices = question.choices.map((choice) => button(choice, () => resolve(choice), { "aria-current": choice === given && "true" }));
    show(
      "choice",
      heading(question.text),
      html("div", { class: choices.length > 5 ? "choices many" : "choices" }, choices),
      question.optional && actions(quietButton(text("skip"), () => resolve(""))),
    );
  });
}

async function type(question, given, answer) {
  const form = {
    title: question.text,
    value: given,
    numeric: question.type === "number",
    longest: 2000,
    other: question.optional && text("skip"),
  };
  for (;;) {
    form.value = (await askTyped(question.type, form)) ?? "";
    const reply = await answer(form.value);
    if (!reply.refusal?.startsWith("answer_")) return reply;
    form.error = text(reply.refusal, question);
  }
}

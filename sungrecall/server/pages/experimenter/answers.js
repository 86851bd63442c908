// One participant's answers to the study's questions.

import { html } from "../common/dom.js";
import { table } from "./parts.js";
import { call } from "./server.js";

export async function answersView({ participant }) {
  const { label, answers } = await call("GET", `participants/${participant}/answers`);
  const rows = answers.map(({ session, question, answer }) => [question, answer ?? html("span", { class: "soft" }, "Skipped"), session]);
  return [html("h1", {}, `Answers of ${label}`), table(["Question", "Answer", "#Session"], rows, "They have answered no questions.")];
}

import { html } from "../common/dom.js";
import { ask } from "./screen.js";
import { text } from "./texts.js";
import { Trace } from "./trace.js";

export function feedback(result) {
  const trace = new Trace(result.target);
  trace.settle(result);
  const absent = { hit: !result.hits.length, partly: !result.partly.length, added: !result.added.length };
  const legend = Object.entries(result.legend)
    .filter(([name, words]) => words && !absent[name])
    .map(([name, words]) => html("span", { class: name }, words));
  return ask("feedback", {
    title: result.title,
    body: [result.encouragement, result.body].filter(Boolean).join("\n\n"),
    extra: [trace.element, html("p", { class: "legend" }, legend)],
    action: text("continue"),
  });
}

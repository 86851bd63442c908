import { html } from "../common/dom.js";
import { ask } from "./screen.js";
import { text } from "./texts.js";
import { Trace } from "./trace.js";

function words({ score, hits, cents, in_tune: inTune, target }) {
  if (cents != null) {
    const verdict = inTune ? "score_in_tune" : cents > 0 ? "score_sharp" : "score_flat";
    return { title: text(verdict, { cents: Math.abs(cents) }), body: !inTune && text("score_cents") };
  }
  if (score == null) return { title: text("score_none") };
  return { title: text("score", { hits: hits.length, notes: target.length }), body: text("score_text", { score }) };
}

export function feedback(result) {
  const trace = new Trace(result.target);
  trace.settle(result.hits, result.voice);
  const legend = ["target", "hit", "voice"].map((name) => html("span", { class: name }, text(`legend_${name}`)));
  return ask("feedback", {
    ...words(result),
    extra: [trace.element, html("p", { class: "legend" }, legend)],
    action: text("continue"),
  });
}

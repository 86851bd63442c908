// The study's results, or one person's progress: the page that `sungrecall analyse` writes, in a frame.

import { html } from "../common/dom.js";
import { button } from "./parts.js";
import { address } from "./places.js";
import { rescoreOffer } from "./rescore.js";
import { call, download } from "./server.js";

const CHOICES = {
  measure: ["Measure", "correctness"],
  features: ["Features", "such as target_notes"],
  blocks: ["Blocks", "all recall blocks"],
};

async function results(query, signal) {
  try {
    const { address: src } = await call("POST", `analysis?${query}`);
    return html("iframe", { src, title: "Results", class: "results", sandbox: "allow-scripts allow-downloads" });
  } catch (error) {
    const { outdated } = await call("GET", "participants").catch(() => ({}));
    const showAgain = () => dispatchEvent(new Event("hashchange"));
    return html("div", { class: "apart" }, outdated > 0 && rescoreOffer(outdated, signal, showAgain), html("p", { class: "empty" }, error.message));
  }
}

export function analysisView(options, signal) {
  const query = new URLSearchParams(options);
  const fields = Object.entries(CHOICES).map(([name, [label, placeholder]]) =>
    html("label", { class: "row" }, label, html("input", { name, value: options[name], placeholder, autocomplete: "off" })),
  );
  const onsubmit = (event) => {
    event.preventDefault();
    const wanted = address("analysis", { ...options, ...Object.fromEntries(new FormData(event.target)) });
    if (location.hash === wanted) dispatchEvent(new Event("hashchange"));
    else location.hash = wanted;
  };
  const outcome = html("p", { class: "soft", role: "status" });
  const save = async () => (outcome.textContent = await download(`analysis/files?${query}`, "sungrecall-results"));
  const waiting = html("p", { class: "empty" }, "Working it out…");
  results(query, signal).then((shown) => waiting.replaceWith(shown));
  return [
    html("h1", {}, options.participant ? "Progress" : "Results"),
    html("form", { class: "row review", onsubmit }, fields, html("button", { class: "primary" }, "Analyse"), button("Download", save)),
    outcome,
    waiting,
  ];
}

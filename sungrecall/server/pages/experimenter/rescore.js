// Offers today's hearing and judging for takes that an earlier release scored. Leaving the page stops it.

import { html } from "../common/dom.js";
import { button } from "./parts.js";
import { call } from "./server.js";

export function rescoreOffer(outdated, signal, whenDone = () => {}) {
  const count = `${outdated.toLocaleString()} ${outdated === 1 ? "take has" : "takes have"}`;
  const words = html("p", { role: "status" }, `${count} the scores of an earlier release, which can’t be pooled with new ones. Rescoring keeps those scores, and all your corrections.`);
  const bar = html("progress", { value: 0, max: outdated, "aria-label": "Rescoring" });

  async function rescore() {
    const problems = [];
    start.replaceWith(bar);
    try {
      for (let reply = { after: 0, left: outdated }; reply.left && !signal.aborted; ) {
        reply = await call("POST", `rescore?after=${reply.after}`);
        problems.push(...reply.problems);
        bar.value = outdated - reply.left;
      }
    } catch (error) {
      bar.replaceWith(start);
      throw error;
    }
    const more = problems.length > 1 ? ` So do ${problems.length - 1} more.` : "";
    words.textContent = problems.length ? `Done. ${problems[0]}${more}` : "Every take now has today’s scores.";
    bar.remove();
    if (!signal.aborted) whenDone();
  }

  const start = button("Rescore", rescore, { class: "primary" });
  return html("div", { class: "warning row spread" }, words, start);
}

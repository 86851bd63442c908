import { html } from "../common/dom.js";
import { button } from "./parts.js";
import { download } from "./server.js";

async function save(control, query, outcome) {
  const label = control.textContent;
  Object.assign(control, { disabled: true, textContent: "Preparing…" });
  try {
    outcome.textContent = await download(`export?${query}`, "sungrecall");
  } finally {
    Object.assign(control, { disabled: false, textContent: label });
  }
}

function choice(title, words, label, query) {
  const outcome = html("p", { class: "soft", role: "status" });
  const start = button(label, ({ target }) => save(target, query, outcome), { class: "primary" });
  return html("section", { class: "card stack" }, html("h2", {}, title), html("p", {}, words), start, outcome);
}

export const exportView = () => [
  html("h1", {}, "Export"),
  html(
    "div",
    { class: "choices" },
    choice("Tables", "Trials, notes, participants, sessions, answers, spans, adaptive tests and corrections as CSV, with a data dictionary and the study’s text.", "Download tables", "audio=false"),
    choice("Tables and recordings", "The same, with every take’s audio and a manifest that sungrecall batch can score again.", "Download everything", "audio=true"),
    choice("For a public archive", "New random IDs, and no voices, dates, free text or file names. It has a codebook, and the notes and settings that give its scores again.", "Download for an archive", "public=true"),
  ),
  html("p", { class: "soft" }, "For a large study, run ", html("code", {}, "sungrecall export DATA_DIR --out DIR"), " instead. The kiosk can keep running."),
];

import { html } from "../common/dom.js";
import { button } from "./parts.js";
import { fetchBlob } from "./server.js";

/** A browser in kiosk mode shows nothing of a download, so `outcome` does. */
async function download(control, audio, outcome) {
  const label = control.textContent;
  Object.assign(control, { disabled: true, textContent: "Preparing…" });
  try {
    const href = await fetchBlob("POST", `export?audio=${audio}`);
    const name = `sungrecall-${new Date().toISOString().slice(0, 10)}.zip`;
    html("a", { href, download: name }).click();
    outcome.textContent = `Look for ${name} in this computer’s Downloads folder.`;
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } finally {
    Object.assign(control, { disabled: false, textContent: label });
  }
}

function choice(title, words, label, audio) {
  const outcome = html("p", { class: "soft", role: "status" });
  const start = button(label, ({ target }) => download(target, audio, outcome), { class: "primary" });
  return html("section", { class: "card stack" }, html("h2", {}, title), html("p", {}, words), start, outcome);
}

export const exportView = () => [
  html("h1", {}, "Export"),
  html(
    "div",
    { class: "columns" },
    choice("Tables", "Trials, notes, participants, sessions, answers, spans and corrections as CSV, with a data dictionary and the study’s text.", "Download tables", false),
    choice("Tables and recordings", "The same, with every take’s audio and a manifest that sungrecall batch can score again.", "Download everything", true),
  ),
  html("p", { class: "soft" }, "For a large study, run ", html("code", {}, "sungrecall export DATA_DIR --out DIR"), " instead. The kiosk can keep running."),
];

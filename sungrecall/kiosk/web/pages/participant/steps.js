// Shows whichever step the server says is next, until there is none.

import { html } from "../common/dom.js";
import { waitAtMost } from "./idle.js";
import { ask, experimenterLink, showProgress } from "./screen.js";
import { call } from "./server.js";
import { text, useTexts } from "./texts.js";

const LAST_SCREEN_SECONDS = 20;
const pages = new Map();

/** All are loaded at the start, since a script that is first asked for while the server is down would stay missing. */
export function loadPages(names) {
  return Promise.all(names.map(async (name) => pages.set(name, (await import(`./blocks/${name}.js`)).default)));
}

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
    reply = await pages.get(step.page)(step, answer, signal);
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

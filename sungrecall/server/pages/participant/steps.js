// Shows whichever step the server says is next, until there is none.

import { html } from "../common/dom.js";
import { waitAtMost } from "./idle.js";
import { ask, experimenterLink, showProgress } from "./screen.js";
import { call } from "./server.js";
import { text, useTexts } from "./texts.js";
import { hideTurn, offerWayBack, showTurn, withdrawWayBack, withoutWayBack } from "./turn.js";

const LAST_SCREEN_SECONDS = 20;
const BACK = Symbol();
const pages = new Map();

/** All are loaded at the start, since a script that is first asked for while the server is down would stay missing. */
export function loadPages(names) {
  return Promise.all(names.map(async (name) => pages.set(name, (await import(`./blocks/${name}.js`)).default)));
}

export const needsHelp = (reply) => ["disk_full", "write_failed", "fault", "too_many_faults"].includes(reply.refusal);

export const askForHelp = ({ refusal }) =>
  ask("stopped", {
    picture: "alert",
    title: text("stopped"),
    body: text(refusal),
    extra: experimenterLink(),
    action: text("try_again"),
  });

/** `goodbye` shows the last screen, if the usual one will not do. */
export async function runSteps(signal, goodbye) {
  const given = new Map(); // by step. The server never gives an answer back, as someone else may have typed this ID

  function run(step, again) {
    useTexts(step.texts);
    showProgress(step.progress);
    if (step.type === "goodbye") return goodbye?.(step) ?? farewell("goodbye", step.id);
    const answer = (value) => {
      given.set(step.key, value);
      return withoutWayBack(call(signal, "POST", "step", { key: step.key, value, again }));
    };
    return pages.get(step.page)({ ...step, given: given.get(step.key) }, answer, signal);
  }

  for (let reply = {}; !reply.over; ) {
    const step = needsHelp(reply) ? reply : await call(signal, "GET", "step");
    if (needsHelp(step)) {
      await askForHelp(step);
      reply = {};
      continue;
    }
    const shown = run(step, false);
    showTurn(step);
    reply = await (step.previous ? Promise.race([shown, offerWayBack().then(() => BACK)]) : shown);
    withdrawWayBack();
    if (reply === BACK) {
      waitAtMost(Infinity);
      showTurn({ ...step, type: step.previous.type });
      reply = await run(step.previous, true);
    }
    if (reply.declined) {
      hideTurn();
      reply = await farewell("declined");
    }
  }
}

async function farewell(name, id) {
  waitAtMost(LAST_SCREEN_SECONDS);
  showProgress(null);
  const picture = name === "goodbye" && "done";
  const extra = id && html("p", { class: "badge" }, text("id_issued", { id }));
  await ask(name, { picture, title: text(name), body: text(`${name}_text`), extra, action: text("finish") });
  return { over: true };
}

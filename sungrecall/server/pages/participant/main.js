// Welcome, one person's visit, and welcome again. The server alone knows which step is next.

import { html } from "../common/dom.js";
import { IDLE, idleSpell } from "./idle.js";
import "./keys.js";
import { ask, closeNotice, experimenterLink, showProgress } from "./screen.js";
import { call, request, SignedOut } from "./server.js";
import { signIn } from "./sign-in.js";
import { loadPages, runSteps } from "./steps.js";
import { text, useTexts } from "./texts.js";
import { token } from "./token.js";
import { hideTurn, showTurn, stopped } from "./turn.js";

let kiosk = await (await request("GET", "kiosk")).json();
const hosted = kiosk.hosted ? await import("./hosted/visit.js") : null;
await loadPages(kiosk.pages);
dress();
await hosted?.prepare();
await token.resume();

function dress() {
  document.title = kiosk.title;
  Object.assign(document.documentElement, { lang: kiosk.language, dir: kiosk.direction });
  useTexts(kiosk.texts);
}

function welcome() {
  return ask("welcome", {
    picture: "melody",
    title: text("welcome"),
    body: text("welcome_text"),
    extra: [html("p", { class: "study-title" }, kiosk.title), experimenterLink()],
    action: text("start"),
    other: kiosk.participant_ids === "issued" && text("id_have_one"),
  });
}

async function visit(signal, isNew) {
  if (token.get()) {
    if (hosted && !(await hosted.isTheirs(signal, kiosk))) return;
    showTurn({});
  } else {
    kiosk = await call(signal, "GET", "kiosk");
    if (!(await (hosted?.signIn ?? signIn)(signal, kiosk, isNew))) return;
  }
  await runSteps(signal, hosted?.goodbye);
}

function clearAway() {
  if (token.get()) request("DELETE", "seat").catch(() => {});
  token.clear();
  hosted?.leave();
  hideTurn();
  closeNotice();
  showProgress(null);
}

addEventListener("contextmenu", (event) => event.preventDefault());
if (location.hash === "#full-screen") {
  addEventListener("click", () => document.fullscreenElement ?? document.documentElement.requestFullscreen());
}

for (;;) {
  dress();
  const isNew = !token.get() && (await welcome());
  const over = new AbortController();
  const endings = [visit(over.signal, isNew), idleSpell(over.signal, kiosk.idle_seconds), stopped(over.signal)];
  const ending = await Promise.race(endings).catch((error) => {
    if (!(error instanceof SignedOut)) console.error(error);
  });
  over.abort();
  if (ending === IDLE && token.get() && (await hosted?.comesBack())) continue;
  clearAway();
}

// Welcome, one person's visit, and welcome again. The server alone knows which step is next.

import { html } from "../common/dom.js";
import { IDLE, idleSpell } from "./idle.js";
import "./keys.js";
import { ask, closeNotice, experimenterLink, showProgress } from "./screen.js";
import { call, request, SignedOut, signOut } from "./server.js";
import { signIn } from "./sign-in.js";
import { spokenText, useSpokenTexts } from "./spoken.js";
import { loadPages, runSteps } from "./steps.js";
import { text, useTexts } from "./texts.js";
import { token } from "./token.js";
import { hideTurn, showTurn, stopped } from "./turn.js";

let kiosk;
let hosted;

function dress() {
  document.title = kiosk.title;
  Object.assign(document.documentElement, { lang: kiosk.language, dir: kiosk.direction });
  useTexts(kiosk.texts);
  useSpokenTexts(kiosk.spoken_texts);
}

function welcome() {
  return ask("welcome", {
    picture: "melody",
    title: text("welcome"),
    body: text("welcome_text"),
    extra: [html("p", { class: "study-title" }, kiosk.title), experimenterLink()],
    action: text("start"),
    other: kiosk.participant_ids === "issued" && text("id_have_one"),
    spoken: spokenText("welcome"),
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
  signOut();
  hosted?.leave();
  hideTurn();
  closeNotice();
  showProgress(null);
}

addEventListener("contextmenu", (event) => event.preventDefault());
addEventListener("pageshow", ({ persisted }) => persisted && location.reload()); // or Back would bring up a stale screen
if (location.hash === "#full-screen") {
  addEventListener("click", () => document.fullscreenElement ?? document.documentElement.requestFullscreen());
}

async function start() {
  kiosk = await (await request("GET", "kiosk")).json();
  hosted = kiosk.hosted ? await import("./hosted/visit.js") : null;
  await loadPages(kiosk.pages);
  dress();
  await hosted?.prepare();
  await token.resume();
}

async function serveOnePerson() {
  dress();
  const isNew = !token.get() && !hosted?.isQueuing() && (await welcome());
  const over = new AbortController();
  const endings = [visit(over.signal, isNew), idleSpell(over.signal, kiosk.idle_seconds), stopped(over.signal)];
  const ending = await Promise.race(endings).catch((error) => {
    if (!(error instanceof SignedOut)) console.error(error);
  });
  over.abort();
  if (!(ending === IDLE && token.get() && (await hosted?.comesBack()))) clearAway();
}

start().then(async () => {
  for (;;) await serveOnePerson();
});

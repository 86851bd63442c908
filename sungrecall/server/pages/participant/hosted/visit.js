// What a host does differently from a kiosk: how people come in, come back and leave.

import { html } from "../../common/dom.js";
import { icon } from "../icons.js";
import { waitAtMost } from "../idle.js";
import { adviceToReturn } from "../prolific.js";
import { waitInQueue } from "../queue.js";
import { ask, closeNotice, codeBadge, heading, show, showProgress } from "../screen.js";
import { call, request, useSound } from "../server.js";
import { spokenText } from "../spoken.js";
import { askForHelp, needsHelp } from "../steps.js";
import { inBrowser, inTab } from "../storage.js";
import { text } from "../texts.js";
import { token } from "../token.js";
import { hideTurn, showTurn } from "../turn.js";
import { askTyped } from "../typing.js";
import { closeAudio, randomName } from "../../common/sound/audio.js";
import { onOwnDevices } from "./sound.js";

const REPORT_MS = 20_000;
const REDIRECT_MS = 2000;
const TURNED_AWAY = ["study_full", "too_many_arrivals"];
const UNFILLED = /[%{}]/; // as in a link that was copied with its placeholder

let isAway = false;

const forever = () => new Promise(() => {});

/** It never resolves in a browser that can't take part. */
export async function prepare() {
  document.body.classList.add("hosted");
  const problem = !isSecureContext ? "insecure" : !(window.AudioWorkletNode && navigator.mediaDevices) && "old_browser";
  if (problem) {
    show("stopped", icon("alert"), heading(text(problem)), html("p", { class: "lead" }, text(`${problem}_text`)), problem === "old_browser" && adviceToReturn());
    await forever();
  }
  useSound(onOwnDevices);
  setInterval(() => token.get() && !isAway && request("PUT", "seat").catch(() => {}), REPORT_MS);
}

export function leave() {
  closeAudio();
  inTab.set("arrival", null);
}

/** Whether the page was reloaded while it waited for a seat. */
export const isQueuing = () => inTab.get("arrival") !== null;

function idInLink(kiosk) {
  if (kiosk.participant_ids === "issued") return null;
  const given = new Map([...new URLSearchParams(location.search)].map(([name, value]) => [name.toLowerCase(), value.trim()]));
  return kiosk.id_parameter.map((name) => given.get(name.toLowerCase())).find((id) => id && !UNFILLED.test(id)) ?? null;
}

const folded = (id) => id.normalize("NFKC").toLowerCase().split(/\s+/).join(" ");

/** Whether the stored token is that of whoever is here now. On a shared tablet it may be the last person's. */
export async function isTheirs(signal, kiosk) {
  const { id, was_away } = await call(signal, "GET", "seat");
  const linked = idInLink(kiosk);
  return linked ? folded(linked) === folded(id) : !was_away || isStill(id);
}

const isStill = (id) => ask("returning", { title: text("away", { id }), body: text("away_text"), action: text("continue"), other: text("back") });

/** After an idle spell the seat is given up, but not the token: without it they would need their return code. */
export async function comesBack() {
  closeAudio();
  closeNotice();
  hideTurn();
  isAway = true;
  const seat = await call(new AbortController().signal, "GET", "seat").catch(() => null);
  const isBack = Boolean(seat?.id) && (await isStill(seat.id));
  isAway = false;
  return isBack;
}

/** The ticket holds their place in any queue. */
async function arrive(signal, who) {
  const arrival = { ticket: randomName(), ...who };
  inTab.set("arrival", arrival);
  for (;;) {
    const reply = await call(signal, "POST", "sessions", arrival);
    if (!reply.waiting) {
      inTab.set("arrival", null);
      return reply;
    }
    await waitInQueue(reply.waiting);
  }
}

/** Someone who came by a link of their own is on a device of their own, which keeps their return code. */
export async function signIn(signal, kiosk, isNew) {
  const linked = idInLink(kiosk);
  const isIssued = kiosk.participant_ids === "issued" && isNew;
  const queuing = inTab.get("arrival");
  let id = queuing?.id ?? linked ?? "";
  let reply = {};
  if (queuing) reply = await arrive(signal, queuing);
  else if (linked || isIssued) reply = await arrive(signal, linked ? { id, code: inBrowser.get(`code ${folded(id)}`) ?? "" } : {});
  while (!reply.token) {
    if (needsHelp(reply)) return askForHelp(reply).then(() => false);
    const error = reply.refusal && text(reply.refusal);
    if (TURNED_AWAY.includes(reply.refusal)) {
      return ask("stopped", { picture: "alert", title: text("not_now"), body: error, extra: adviceToReturn(), action: text("back") }).then(() => false);
    }
    const needsCode = reply.refusal?.startsWith("code_");
    const question = needsCode ? { title: text("code_prompt", { id }) } : { title: text("id_prompt"), value: id, spoken: !id && spokenText("id_prompt") };
    const typed = await askTyped("id", { ...question, error, longest: 64, other: text("back") });
    if (typed === null) return false;
    if (!needsCode) id = typed;
    reply = await arrive(signal, { id, code: needsCode ? typed : "" });
  }
  token.set(reply.token);
  request("PUT", "seat").catch(() => {});
  if (linked) inBrowser.set(`code ${folded(id)}`, reply.code);
  if (kiosk.participant_ids === "issued" && !id) {
    showTurn({ participant: reply.id });
    const extra = codeBadge("return_code", reply.code);
    await ask("issued", { title: text("id_issued", reply), body: text("id_issued_text"), extra, action: text("continue") });
  }
  return true;
}

/** Null if the usual last screen will do. One with a code does not go by itself. */
export function goodbye(step) {
  closeAudio();
  return step.completion_code || step.redirect || step.will_return ? lastScreen(step) : null;
}

async function lastScreen({ completion_code, redirect, will_return, return_code }) {
  waitAtMost(Infinity);
  showProgress(null);
  const codes = [
    completion_code && codeBadge("completion_code", completion_code),
    will_return && [codeBadge("return_code", return_code), html("p", {}, text("return_code_text"))],
  ];
  const dismissed = ask("goodbye", { picture: "done", title: text("goodbye"), body: text("goodbye_text"), extra: codes, action: text(redirect ? "continue" : "finish"), spoken: spokenText("goodbye") });
  const leavesByItself = redirect && !codes.some(Boolean);
  await (leavesByItself ? Promise.race([dismissed, new Promise((resolve) => setTimeout(resolve, REDIRECT_MS))]) : dismissed);
  if (redirect) {
    await request("DELETE", "seat").catch(() => {});
    token.clear();
    location.assign(redirect);
    await forever();
  }
}

// A rater's page: the model, the take, and a rating, one take after another. The link's token is all that signs in.

import { html, present } from "../common/dom.js";

const MOST_BUTTONS = 11;
const PAUSE_MS = 600; // between the model and the take
const [message, view] = ["message", "view"].map((id) => document.getElementById(id));
const audio = new Audio();
let showing = new AbortController();
let scale;
let takes;

function say(words) {
  message.textContent = words;
  message.hidden = !words;
}

const saying = (action) => (event) => action(event)?.catch((error) => error.name === "AbortError" || say(error.message));

async function request(method, path, body) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${location.hash.slice(1)}` };
  const reply = await fetch(`/api/rater/takes${path}`, { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(60_000) }).catch(() => null);
  if (!reply) throw new Error("The server is not answering. Your ratings so far are saved.");
  if (!reply.ok) throw new Error((await reply.json().catch(() => ({}))).detail ?? `The server answered ${reply.status}.`);
  return reply;
}

const firstUnrated = () => takes.findIndex((take) => !take.is_rated);

function showEnd() {
  const words = takes.length ? "That was the last one. Thank you: your ratings are saved." : "There is nothing to rate yet.";
  view.replaceChildren(...present([html("h1", {}, words), takes.length > 0 && html("button", { onclick: () => show(takes.length - 1) }, "Back")]));
}

function show(place, playsAtOnce = false) {
  showing.abort();
  const { signal } = (showing = new AbortController());
  audio.pause();
  say("");
  const take = takes[place];
  if (!take) return showEnd();
  let latest; // the sound that was last asked for
  let isSaving = false;

  async function play(which, then) {
    const mine = (latest = {});
    const isWanted = () => latest === mine && !signal.aborted;
    const sound = await (await request("GET", `/${take.code}/${which}`)).blob();
    if (!isWanted()) return;
    URL.revokeObjectURL(audio.src);
    audio.src = URL.createObjectURL(sound);
    for (const [name, control] of Object.entries(sounds)) control.ariaPressed = name === which;
    audio.onended = () => {
      sounds[which].ariaPressed = false;
      setTimeout(() => isWanted() && then?.(), PAUSE_MS);
    };
    await audio.play();
    if (which === "take") answers.forEach((control) => (control.disabled = false));
  }

  async function rate(rating) {
    if (isSaving) return;
    isSaving = true;
    await request("PUT", `/${take.code}`, { rating }).finally(() => (isSaving = false));
    Object.assign(take, { rating, is_rated: true });
    show(firstUnrated(), true);
  }

  const playBoth = saying(() => play("model", saying(() => play("take"))));
  const sounds = {
    model: html("button", { onclick: playBoth }, "Model, then take (M)"),
    take: html("button", { onclick: saying(() => play("take")) }, "Take alone (T)"),
  };
  const points = Array.from({ length: scale.highest - scale.lowest + 1 }, (_, step) => scale.lowest + step);
  const disabled = !take.is_rated; // until the take is heard
  const typed = html("input", { type: "number", min: scale.lowest, max: scale.highest, required: true, value: take.rating, "aria-label": "Rating" });
  const answers =
    points.length > MOST_BUTTONS
      ? [html("button", { disabled, onclick: saying(() => (typed.reportValidity() ? rate(typed.valueAsNumber) : null)) }, "Rate")]
      : points.map((point) => html("button", { disabled, "aria-pressed": `${point === take.rating}`, onclick: saying(() => rate(point)) }, `${point}`));
  const done = takes.filter((each) => each.is_rated).length;
  view.replaceChildren(
    html("div", {}, html("p", { class: "soft" }, `Take ${place + 1} of ${takes.length}`), html("progress", { value: done, max: takes.length })),
    html("h1", {}, scale.question),
    html("div", { class: "row" }, Object.values(sounds)),
    html("div", {},
      html("div", { class: "row points" }, points.length > MOST_BUTTONS && typed, answers),
      html("p", { class: "row spread soft" }, html("span", {}, `${scale.lowest}: ${scale.low_label}`), html("span", {}, `${scale.highest}: ${scale.high_label}`)),
    ),
    html("div", { class: "row spread" },
      html("button", { disabled: !place, onclick: () => show(place - 1) }, "Back"),
      html("button", { onclick: saying(() => rate(null)) }, "I can’t rate this"),
    ),
  );
  const keys = { m: sounds.model, t: sounds.take, Enter: points.length > MOST_BUTTONS && answers[0] };
  const hasKeys = points.length <= MOST_BUTTONS && points.every((point) => `${point}`.length === 1); // or 1 would stand for 10
  if (hasKeys) points.forEach((point, index) => (keys[point] = answers[index]));
  addEventListener("keydown", (event) => event.repeat || event.ctrlKey || event.metaKey || keys[event.key]?.click?.(), { signal });
  if (points.length > MOST_BUTTONS) typed.focus();
  if (playsAtOnce) playBoth();
}

async function begin() {
  ({ scale, takes } = await (await request("GET", "")).json());
  show(firstUnrated());
}

addEventListener("hashchange", () => location.reload());
saying(begin)();

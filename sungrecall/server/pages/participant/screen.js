// One screen at a time. Showing the next drops all of the last.

import { html, present } from "../common/dom.js";
import { guardAgainstPresses } from "./guard.js";
import { icon } from "./icons.js";
import { hush, speak } from "./spoken.js";
import { text } from "./texts.js";

const main = document.getElementById("screen");
const notice = document.getElementById("notice");
const progress = document.getElementById("progress");

export function show(name, ...children) {
  hush();
  document.body.dataset.screen = name;
  main.replaceChildren(...present(children));
  resumeScreen();
}

/** For a screen that is new, or that a dialog has stopped covering. */
export function resumeScreen() {
  if (document.querySelector("dialog:modal")) return;
  guardAgainstPresses();
  const front = notice.open ? notice : main;
  (front.querySelector("[data-first]") ?? front.querySelector("h1"))?.focus();
}

export function showProgress(share) {
  progress.hidden = share == null;
  progress.value = share ?? 0;
}

export const heading = (words) => html("h1", { tabindex: -1 }, words);

export const paragraphs = (words) => words.trim().split(/\n\s*\n/).map((part) => html("p", {}, part));

export const button = (label, action, attributes = { class: "primary", "data-first": true }) =>
  html("button", { type: "button", onclick: () => action(), ...attributes }, label);

export const quietButton = (label, action) => button(label, action, { class: "quiet" });

export const experimenterLink = () => html("a", { class: "corner", href: "/experimenter" }, text("experimenter"));

/** A text with a `{code}`, which is kept on one line and can be copied. */
export function codeBadge(name, code) {
  const [before, ...after] = text(name).split("{code}");
  return html("p", { class: "badge" }, before, html("bdi", { class: "code" }, code), after.join(""));
}

export const actions = (...buttons) => html("div", { class: "actions" }, buttons);

/** A screen with one action. It resolves to true for that, and false for the `other` way out if there is one. */
export function ask(name, { picture, title, body = "", extra, action, other, spoken }) {
  return new Promise((resolve) => {
    show(
      name,
      picture && icon(picture),
      heading(title),
      body && html("div", { class: "lead" }, paragraphs(body)),
      extra,
      actions(button(action, () => resolve(true)), other && quietButton(other, () => resolve(false))),
    );
    speak(spoken);
  });
}

/** A question whose answers are alike, and of which none has the focus, so that none is given out of habit. */
export const choose = (name, title, body, answers) =>
  new Promise((resolve) => {
    const choices = answers.map(([label, value]) => button(label, () => resolve(value), {}));
    show(name, heading(title), html("p", { class: "lead" }, body), html("div", { class: "choices" }, choices));
  });

/** It covers the screen but not the bar, so that there is still a way out. */
export function showNotice(title, body, ...more) {
  if (notice.querySelector("h2")?.textContent === title) return;
  notice.replaceChildren(...present([html("h2", {}, title), body && html("p", {}, body), more]));
  main.inert = notice.open = true;
  resumeScreen();
}

export function closeNotice() {
  main.inert = notice.open = false;
  notice.replaceChildren();
  resumeScreen();
}

export const documentPage = (step) => [heading(step.title), html("div", { class: "document", tabindex: 0 }, paragraphs(step.text))];

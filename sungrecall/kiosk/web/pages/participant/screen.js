// One screen at a time. Showing the next drops all of the last.

import { html, present } from "../common/dom.js";
import { icon } from "./icons.js";
import { text } from "./texts.js";

const main = document.getElementById("screen");
const notice = document.getElementById("notice");
const progress = document.getElementById("progress");

export function show(name, ...children) {
  document.body.dataset.screen = name;
  main.replaceChildren(...present(children));
  (main.querySelector("[data-first]") ?? main.querySelector("h1"))?.focus();
}

export function showProgress(share) {
  progress.hidden = share == null;
  progress.value = share ?? 0;
}

export const heading = (words) => html("h1", { tabindex: -1 }, words);

export const paragraphs = (words) => words.trim().split(/\n\s*\n/).map((part) => html("p", {}, part));

/** The second half of a double tap would otherwise answer the next screen too. */
export const button = (label, action, attributes = { class: "primary", "data-first": true }) =>
  html("button", { type: "button", onclick: (event) => event.detail < 2 && action(), ...attributes }, label);

export const quietButton = (label, action) => button(label, action, { class: "quiet" });

export const experimenterLink = () => html("a", { class: "corner", href: "/experimenter" }, text("experimenter"));

export const actions = (...buttons) => html("div", { class: "actions" }, buttons);

/** A screen with one action. It resolves to true for that, and false for the `other` way out if there is one. */
export function ask(name, { picture, title, body = "", extra, action, other }) {
  return new Promise((resolve) =>
    show(
      name,
      picture && icon(picture),
      heading(title),
      body && html("div", { class: "lead" }, paragraphs(body)),
      extra,
      actions(button(action, () => resolve(true)), other && quietButton(other, () => resolve(false))),
    ),
  );
}

export function showNotice(title, body, ...more) {
  notice.replaceChildren(...present([html("h2", {}, title), body && html("p", {}, body), more]));
  if (!notice.open) notice.showModal();
}

export function closeNotice() {
  notice.close();
  notice.replaceChildren();
}

// A key that is held down must not run through several screens.
addEventListener("keydown", (event) => {
  if (event.repeat && (event.key === "Enter" || event.key === " ")) event.preventDefault();
  const move = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
  if (!move || event.target.matches("input, .document")) return;
  const buttons = [...main.querySelectorAll("button:not([tabindex]):not([hidden])")];
  buttons.at((buttons.indexOf(document.activeElement) + move) % buttons.length)?.focus();
});

export const documentPage = (step) => [heading(step.title), html("div", { class: "document", tabindex: 0 }, paragraphs(step.text))];

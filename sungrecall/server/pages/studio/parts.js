// Pieces that the studio's views share.

import { html } from "../common/dom.js";
import { text } from "./state.js";

/** In an open dialog, if there is one, since that covers the page. */
export function say(words) {
  const message = document.querySelector("dialog[open] [role=alert]") ?? document.getElementById("message");
  message.textContent = words;
  message.hidden = !words;
}

/** Makes a handler that shows its failure in words. */
export const saying = (action) => async (event) => {
  say("");
  try {
    await action(event);
  } catch (error) {
    if (error.name !== "AbortError") say(error.message);
  }
};

export const showAgain = () => dispatchEvent(new Event("hashchange"));

export const button = (label, action, attributes = {}) => html("button", { type: "button", onclick: saying(action), ...attributes }, label);

export const field = (label, ...controls) => html("label", { class: "field" }, html("span", {}, label), controls);

/** `options` are pairs of a value and its words. */
export const select = (id, options, value, action) =>
  html("select", { id, onchange: saying(({ target }) => action(target.value)) },
    options.map(([each, label]) => html("option", { value: each, selected: `${each}` === `${value}` }, label)),
  );

/** Its `action` gets the fields by name. */
export const form = (action, ...children) =>
  html("form", {
    class: "row",
    onsubmit: saying((event) => {
      event.preventDefault();
      return action(Object.fromEntries(new FormData(event.target)));
    }),
  }, children);

export function openDialog(title, ...children) {
  const dialog = html("dialog", { onclose: () => dialog.remove(), "aria-label": title },
    html("h2", {}, title),
    html("p", { role: "alert", hidden: true }),
    children,
    html("div", { class: "row end" }, button(text("close"), () => dialog.close())),
  );
  document.getElementById("view").append(dialog);
  dialog.showModal();
  return dialog;
}

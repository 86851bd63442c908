// A typed answer, with keys on the screen for a kiosk that has no keyboard.

import { html } from "../common/dom.js";
import { actions, button, heading, quietButton, show } from "./screen.js";
import { speak } from "./spoken.js";
import { text } from "./texts.js";

const NUMBER_KEYS = "123- 456. 7890";

function keyboard(input, rows, withSpace) {
  const edit = (typed) => {
    const { selectionStart: start, selectionEnd: end } = input;
    input.setRangeText(typed, typed || start < end ? start : Math.max(start - 1, 0), end, "end");
  };
  const key = (label, typed = label) =>
    html("button", {
      type: "button",
      tabindex: -1,
      class: label === typed ? null : "wide",
      onpointerdown: (event) => event.preventDefault(),
      onclick: () => edit(typed),
    }, label);
  const lines = rows.split(/\s+/).map((row) => html("div", {}, [...row].map((letter) => key(letter))));
  if (withSpace) lines.at(-1).append(key(text("key_space"), " "));
  else lines.push(html("div"));
  lines.at(-1).append(key(text("key_delete"), ""));
  return html("div", { class: "keys", dir: "ltr" }, lines);
}

/** Resolves to what was typed, or to null for the `other` button. */
export function askTyped(name, { title, value = "", error, numeric, longest, other, spoken }) {
  const keys = !document.body.classList.contains("hosted") && text("keys"); // someone's own device has a keyboard
  const input = html("input", {
    value,
    maxlength: longest,
    inputmode: keys ? "none" : numeric && "decimal",
    autocomplete: "off",
    spellcheck: "false",
    dir: "auto",
    "aria-label": title,
    "data-first": true,
  });
  return new Promise((resolve) => {
    const submit = () => resolve(input.value);
    input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      submit();
    });
    show(
      name,
      heading(title),
      html("div", { class: "field" }, input, html("p", { class: "error", role: "alert" }, error)),
      keys && keyboard(input, numeric ? NUMBER_KEYS : keys, !numeric),
      actions(button(text("continue"), submit, { class: "primary" }), other && quietButton(other, () => resolve(null))),
    );
    input.select();
    speak(spoken);
  });
}

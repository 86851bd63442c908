// Pieces that several of the experimenter's views use.

import { html } from "../common/dom.js";

const message = document.getElementById("message");

export function say(words) {
  message.textContent = words;
  message.hidden = !words;
}

export const unsay = (words) => message.textContent === words && say("");

/** Runs an action, and shows its failure in words. */
export async function attempt(action) {
  say("");
  try {
    return await action();
  } catch (error) {
    say(error.message);
  }
}

/** For a small step that is worth pressing many times over. */
export const repeatButton = (label, action, attributes = {}) =>
  html("button", { type: "button", onclick: (event) => attempt(() => action(event)), ...attributes }, label);

/** It acts once for a double click or a held key, and not again until its action has ended. */
export function button(label, action, attributes = {}) {
  let busy = false;
  const onclick = async (event) => {
    if (busy || event.detail > 1) return;
    busy = true;
    await attempt(() => action(event));
    busy = false;
  };
  const onkeydown = (event) => event.key === "Enter" && event.repeat && event.preventDefault();
  return html("button", { type: "button", onclick, onkeydown, ...attributes }, label);
}

export function when(time) {
  const date = new Date(time);
  const short = date.toLocaleString([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hour12: false });
  return html("time", { datetime: time, title: date.toLocaleString() }, short);
}

/** The server has rounded it already. */
export const score = (value) => (value == null ? "–" : value.toFixed(2));

export const flagChips = (flags) =>
  flags
    .filter(({ name }) => name !== "outside_calibration")
    .map(({ name, meaning, fault }) => html("span", { class: fault ? "chip fault" : "chip", title: meaning }, name));

/** A heading that starts with # marks a column of numbers. */
export function table(headings, rows, whenEmpty, heading = (name) => name) {
  if (!rows.length && whenEmpty) return html("p", { class: "empty" }, whenEmpty);
  const cell = (tag, content, column) => html(tag, { class: headings[column][0] === "#" && "number" }, content);
  const head = html("thead", {}, html("tr", {}, headings.map((name, column) => cell("th", heading(name.replace(/^#/, ""), column), column))));
  const body = html("tbody", {}, rows.map((row) => html("tr", {}, row.map((content, column) => cell("td", content, column)))));
  return html("div", { class: "wide" }, html("table", {}, head, body));
}

export function pager(page, size, total, turnTo) {
  if (total <= size) return null;
  return html(
    "div",
    { class: "row pager" },
    `${(page * size + 1).toLocaleString()} to ${Math.min((page + 1) * size, total).toLocaleString()} of ${total.toLocaleString()}`,
    repeatButton("Previous", () => turnTo(page - 1), { disabled: page === 0 }),
    repeatButton("Next", () => turnTo(page + 1), { disabled: (page + 1) * size >= total }),
  );
}

/** Shown inside the view, so that signing out takes it away too. */
export function openDialog(className, ...children) {
  const dialog = html("dialog", { class: className, onclose: () => dialog.remove() }, children);
  document.getElementById("view").append(dialog);
  dialog.showModal();
  return dialog;
}

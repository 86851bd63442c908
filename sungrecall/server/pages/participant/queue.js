// Waiting for a seat at a host.

import { html } from "../common/dom.js";
import { icon } from "./icons.js";
import { noteActivity } from "./idle.js";
import { heading, show } from "./screen.js";
import { text } from "./texts.js";

/** Resolves when it is time to ask again. */
export function waitInQueue(waiting) {
  noteActivity();
  const lead = html("p", { class: "lead", role: "status" }, text("queue_text", waiting));
  if (document.body.dataset.screen === "queue") document.querySelector(".lead").replaceWith(lead);
  else show("queue", icon("wait"), heading(text("queue")), lead);
  return new Promise((resolve) => setTimeout(resolve, 1000 * waiting.ask_in));
}

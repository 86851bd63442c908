// Going through takes by keyboard: the next one, accepting, commenting and excluding.

import { html } from "../common/dom.js";
import { attempt, button, openDialog, say } from "./parts.js";
import { request } from "./server.js";
import { neighbour } from "./takes.js";

/** `controls` are pressed by their keys, unless something is being typed or asked. */
export function bindKeys(controls, signal) {
  for (const [key, control] of Object.entries(controls)) {
    if (control) Object.assign(control, { ariaKeyShortcuts: key, title: `Key: ${key}` });
  }
  const onkeydown = (event) => {
    const isSpace = event.key === " ";
    const isTaken = event.target.matches(isSpace ? "input, button" : "input:not([type=checkbox])") || document.querySelector("dialog");
    const control = controls[isSpace ? "Space" : event.key.toUpperCase()];
    if (!control || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (!event.repeat) control.click();
  };
  addEventListener("keydown", onkeydown, { signal });
}

/** The buttons, by their keys. `box` is the take's Checked box, and `refresh` shows what has changed. */
export function checkingButtons(draft, box, refresh) {
  const { id } = draft.take;

  async function goOn(by) {
    await draft.saved;
    const next = await neighbour(id, by);
    if (next) location.hash = `#take?id=${next}`;
    else say(by > 0 ? "That was the last take of the list." : "This is the first take of the list.");
  }

  async function accept() {
    await request("PUT", `takes/${id}/checked`, { checked: true });
    box.checked = true;
    await goOn(1);
  }

  function ask(name, title, hint, suggestions = []) {
    const input = html("input", { value: draft.take[name], list: "suggestions", autocomplete: "off", maxlength: name === "comment" ? 2000 : 200 });
    const save = async () => {
      await draft.saved;
      await request("PUT", `takes/${id}/remarks`, { [name]: input.value });
      draft.take[name] = input.value.trim();
      dialog.close();
      refresh();
    };
    const onsubmit = (event) => {
      event.preventDefault();
      attempt(save);
    };
    const dialog = openDialog(
      "ask",
      html("h2", {}, title),
      html("form", { class: "apart", onsubmit },
        html("label", {}, hint, input),
        html("datalist", { id: "suggestions" }, suggestions.map((value) => html("option", { value }))),
        html("div", { class: "row" }, button("Cancel", () => dialog.close()), html("button", { class: "primary" }, "Save")),
      ),
    );
    input.select();
  }

  const why = "The reason, which goes into the export and the methods. With none, the take counts.";
  return {
    P: button("Previous take", () => goOn(-1)),
    N: button("Next take", () => goOn(1)),
    A: button("Accept", accept, { class: "primary" }),
    C: button("Comment", () => ask("comment", `Comment on take ${id}`, "It goes into the export.")),
    X: button("Exclude", () => ask("exclusion", `Exclude take ${id}`, why, draft.take.reasons)),
  };
}

// Keeps a press that was meant for one screen from landing on the next, whether it is a touch, a click or a key.

const SETTLING_MS = 500; // the usual longest gap in a double click
const PRESSING_KEYS = ["Enter", " "];

let timer;

const isSettling = () => document.body.hasAttribute("data-settling");
export const settle = () => document.body.removeAttribute("data-settling");

/** Call it whenever what is under the finger changes. The style sheet lets no pointer through meanwhile. */
export function guardAgainstPresses() {
  document.body.setAttribute("data-settling", "");
  clearTimeout(timer);
  timer = setTimeout(settle, SETTLING_MS);
}

function filterKey(event) {
  if (!PRESSING_KEYS.includes(event.key)) return settle(); // whoever types or picks has seen the new screen
  if (isSettling() || event.repeat) {
    event.preventDefault();
    event.stopPropagation();
  }
}

addEventListener("keydown", filterKey, { capture: true });
addEventListener("input", settle);
addEventListener("mousedown", (event) => isSettling() && event.preventDefault()); // or it would take the focus away

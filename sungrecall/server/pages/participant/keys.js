// The arrow keys move between buttons, and scroll a text that is too long for the screen.

const LINE = 0.12; // these are shares of the text's box
const PAGE = 0.85;
const SCROLLS = { ArrowUp: -LINE, ArrowDown: LINE, PageUp: -PAGE, PageDown: PAGE };

/** Wherever the focus is, so that reading on never lands on "I agree". */
function scrollText(event, area) {
  const box = area.querySelector(".document");
  if (!box || box.scrollHeight <= box.clientHeight || !(event.key in SCROLLS)) return false;
  event.preventDefault();
  box.scrollBy(0, SCROLLS[event.key] * box.clientHeight);
  return true;
}

function moveFocus(event, area) {
  const rightwards = document.dir === "rtl" ? -1 : 1;
  const move = { ArrowDown: 1, ArrowUp: -1, ArrowRight: rightwards, ArrowLeft: -rightwards }[event.key];
  if (!move || event.target.matches("input")) return;
  const buttons = [...area.querySelectorAll("button:enabled:not([tabindex])")];
  const from = buttons.indexOf(document.activeElement);
  const to = from < 0 ? Math.min(move, 0) : (from + move) % buttons.length; // from elsewhere, the first or the last
  buttons.at(to)?.focus();
}

addEventListener("keydown", (event) => {
  const area = event.target.closest("dialog") ?? document.getElementById("screen");
  if (!scrollText(event, area)) moveFocus(event, area);
});

// Choosing a note by touch, mouse or keyboard, and reading its figures. It follows player.js in one module.
const figures = document.getElementById("figures");
const items = () => [...shownRoll().querySelectorAll(".item")];
let place = -1; // of the chosen note among the items, which are in the same order at every width

function choose(item) {
  if (!item) return;
  place = items().indexOf(item);
  for (const roll of rolls) {
    roll.querySelectorAll(".item").forEach((other, index) => {
      other.classList.toggle("chosen", index === place);
      other.tabIndex = index === place ? 0 : -1;
    });
  }
  figures.textContent = item.querySelector("title").textContent;
  mark("chosen", [`target-${item.dataset.number - 1}`, `sung-${item.dataset.sung}`]);
}

function goTo(item) {
  choose(item);
  item?.focus({ preventScroll: true });
  item?.ownerSVGElement.scrollIntoView({ block: "nearest" });
}

function goToFault(step) {
  const all = items();
  const faults = all.filter((item) => item.matches(".fault"));
  const after = faults.find((item) => all.indexOf(item) > place) ?? faults[0];
  const before = faults.findLast((item) => all.indexOf(item) < place) ?? faults.at(-1);
  goTo(step > 0 ? after : before);
}

const playFromChosen = () => play(chosenSource, place < 0 ? undefined : +items()[place].dataset.onset);

for (const roll of rolls) {
  roll.querySelector(".item").tabIndex = 0;
  roll.addEventListener("focusin", ({ target }) => choose(target.closest(".item")));
  roll.addEventListener("click", (event) => {
    const number = event.target.closest(".target")?.dataset.number;
    const item = event.target.closest(".item") ?? roll.querySelector(`.item[data-number="${number}"]`);
    const line = event.target.closest("svg");
    choose(item);
    if (line && (playing || !item)) play(chosenSource, timeAt(line, event));
  });
  roll.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const moves = { ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: items().length - 1 };
    if (event.key in moves) goTo(items()[moves[event.key]]);
    else if (event.key === "n" || event.key === "p") goToFault(event.key === "n" ? 1 : -1);
    else if (event.key === "Enter" || event.key === " ") playing ? stop() : playFromChosen();
    else return;
    event.preventDefault();
  });
}
document.getElementById("previous-fault").onclick = () => goToFault(-1);
document.getElementById("next-fault").onclick = () => goToFault(1);
playHere.onclick = () => (playing ? stop() : playFromChosen());

// The index keeps its sort and filter in its address, and gets them back by way of every report.
// Only it knows the order, so it is asked to pass on to the take before or after this one.
for (const link of document.querySelectorAll("nav a")) {
  const state = new URLSearchParams(location.hash.slice(1));
  state.set("from", location.pathname.split("/").pop());
  if (link.rel) state.set("go", link.rel);
  link.hash = state;
}

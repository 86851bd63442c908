// The sort and the filter live in the address, since a page opened as a file is loaded anew on Back.
const body = document.querySelector("tbody");
const rows = [...body.rows];
const headings = [...document.querySelectorAll("th")];
const box = document.querySelector("input");
const words = new Intl.Collator(undefined, { numeric: true });
const stored = () => new URLSearchParams(location.hash.slice(1));

const reportName = (link) => link.pathname.split("/").pop();

function store(changes) {
  history.replaceState(null, "", `#${new URLSearchParams({ ...Object.fromEntries(stored()), ...changes })}`);
}

function sort() {
  const [column, order] = [stored().get("sort"), stored().get("order") === "descending" ? "descending" : "ascending"];
  headings.forEach((heading) => heading.removeAttribute("aria-sort"));
  const heading = headings.find((each, index) => `${index}` === column);
  heading?.setAttribute("aria-sort", order);
  const sign = order === "ascending" ? 1 : -1;
  const keyed = rows.map((row) => [heading ? (row.cells[column].dataset.sort ?? row.cells[column].textContent) : "", row]);
  // Empty cells go last in either direction.
  keyed.sort(([a], [b]) => (a === "") - (b === "") || sign * (isNaN(a - b) ? words.compare(a, b) : a - b));
  body.replaceChildren();
  for (const [, row] of keyed) body.append(row);
}

function filter() {
  for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(box.value.toLowerCase());
}

function restore() {
  box.value = stored().get("filter") ?? "";
  sort();
  filter();
  const links = [...body.querySelectorAll("tr:not([hidden]) a")];
  const place = links.findIndex((link) => reportName(link) === stored().get("from"));
  const neighbour = links[place + { prev: -1, next: 1 }[stored().get("go")]];
  store({ go: "" });
  if (place >= 0 && neighbour) location.replace(`${neighbour.href.split("#")[0]}${location.hash}`);
  else links[place]?.scrollIntoView({ block: "center" });
}

headings.forEach((heading, column) => heading.addEventListener("click", () => {
  store({ sort: column, order: heading.getAttribute("aria-sort") === "ascending" ? "descending" : "ascending" });
  sort();
}));
box.addEventListener("input", () => {
  filter();
  store({ filter: box.value });
});
body.addEventListener("click", ({ target }) => {
  if (!target.matches("a")) return;
  store({ from: reportName(target) });
  target.hash = location.hash;
});
addEventListener("hashchange", restore);
restore();

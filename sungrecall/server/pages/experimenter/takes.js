import { html } from "../common/dom.js";
import { attempt, button, flagChips, pager, score, table, when } from "./parts.js";
import { address } from "./places.js";
import { call, request } from "./server.js";

export const statusChips = (take) => [
  take.status !== "done" && html("span", { class: "chip fault" }, take.status),
  take.version > 0 && html("span", { class: "chip good" }, "corrected"),
  take.exclusion && html("span", { class: "chip fault", title: take.exclusion }, "excluded"),
  take.own.doubt && html("span", { class: "chip fault", title: take.own.doubt }, "doubtful cut"),
  flagChips([...take.flags, ...take.former_flags]),
];

/** It saves itself. A checked take leaves the Flagged list when that is next opened, so a slip can be undone. */
export function checkBox({ id, checked }) {
  let stored = checked;
  let saving = Promise.resolve(); // one after another, so that the last press stands
  const save = async (wanted) => {
    try {
      await request("PUT", `takes/${id}/checked`, { checked: wanted });
      stored = wanted;
    } catch (error) {
      box.checked = stored;
      throw error;
    }
  };
  const box = html("input", {
    type: "checkbox",
    checked,
    "aria-label": `Take ${id} is checked`,
    onclick: (event) => event.detail > 1 && event.preventDefault(),
    onchange: () => (saving = saving.then(() => attempt(() => save(box.checked)))),
  });
  return box;
}

const clipped = (text) => html("span", { class: "melody", title: text }, text);

/** By the server's name for each: its heading, and its cell. */
const COLUMNS = {
  id: ["Take", ({ id, version }) => (version == null ? `Take ${id}` : html("a", { href: `#take?id=${id}` }, `Take ${id}`))],
  label: ["ID", (take) => take.label],
  condition: ["Condition", (take) => take.condition],
  session: ["#Session", (take) => take.session],
  block: ["Block", (take) => take.block],
  trial: ["#Trial", (take) => take.trial],
  attempt: ["#Attempt", (take) => take.attempt],
  melody: ["Melody", (take) => clipped(take.melody)],
  correctness: ["#Correctness", (take) => score(take.shown.correctness)],
  overall: ["#Overall", (take) => score(take.shown.overall)],
  marks: ["Marks", statusChips],
  remarks: ["Remarks", (take) => clipped(`${take.exclusion} ${take.comment}`)],
  started: ["When", (take) => when(take.started)],
  checked: ["#Checked", checkBox],
};

let opened = null; // the list as it was opened. Its pages keep their takes, whatever is checked or sung meanwhile

/** With no `page`, the list is opened afresh. */
async function listed({ page, ...wanted }) {
  const query = `${new URLSearchParams(wanted)}`;
  if (!page || opened?.query !== query) {
    const { takes, ...list } = await call("GET", `takes?${query}`);
    opened = { query, ...list };
    if (!page) return takes;
  }
  const numbers = opened.numbers.slice((page - 1) * opened.page_size, page * opened.page_size);
  return (await call("POST", "take-rows", { numbers })).takes;
}

/** The take so many places on in the list that was last opened. If it is not on that, in the order of their numbers. */
export async function neighbour(id, by) {
  if (!opened?.numbers.includes(id)) await listed({ sort: "id" });
  return opened.numbers[opened.numbers.indexOf(id) + by];
}

export async function takesView(options) {
  const takes = await listed(options);
  const show = (changes) => (location.hash = address("takes", { ...options, page: null, ...changes }));
  const otherList = address("takes", { ...options, page: null, with_checked: !options.with_checked });
  const whose = options.participant && takes.length ? ` of ${takes[0].label}` : "";
  const own = opened.own.map((name) => [`own:${name}`, [name.replace(/^input_/, ""), (take) => clipped(take.own[name])]]);
  const columns = [...Object.entries(COLUMNS), ...own];
  const isFiltered = Object.keys(options).some((name) => name.startsWith("has."));

  function heading(words, place) {
    const [name] = columns[place];
    const arrow = { [name]: " ↑", [`-${name}`]: " ↓" }[options.sort ?? "-id"];
    const sorted = address("takes", { ...options, page: null, sort: arrow === " ↑" ? `-${name}` : name });
    const onchange = ({ target }) => show({ [`has.${name}`]: target.value });
    return [
      html("a", { href: sorted, id: `sort-${place}` }, words, arrow),
      html("input", { id: `filter-${place}`, size: 1, value: options[`has.${name}`], "aria-label": `Filter by ${words}`, onchange }),
    ];
  }

  const rows = takes.map((take) => columns.map(([, [, cell]]) => cell(take)));
  const whenEmpty = options.flagged ? "No take needs a look." : "There are no takes yet.";
  const first = takes.find((take) => take.version != null && !take.checked);
  return [
    html("div", { class: "row spread" },
      html("h1", {}, `${options.flagged ? "Flagged takes" : "Takes"}${whose}`),
      html("div", { class: "row review" },
        options.flagged && html("a", { href: otherList }, options.with_checked ? "Hide those checked" : "Show those checked too"),
        first && button("Start checking", () => (location.hash = `#take?id=${first.id}`), { class: "primary" }),
      ),
    ),
    (isFiltered || takes.length > 0) &&
      html("p", { class: "soft" }, `Takes: ${opened.numbers.length.toLocaleString()}. A heading sorts. The box under it filters: by some text, =p1 for just that, or <0.5.`),
    html("div", { class: "take-list" }, table(columns.map(([, [words]]) => words), rows, !isFiltered && whenEmpty, heading)),
    pager((options.page ?? 1) - 1, opened.page_size, opened.numbers.length, (page) => show({ page: page + 1 })),
  ];
}

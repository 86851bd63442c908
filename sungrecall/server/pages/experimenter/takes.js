import { html } from "../common/dom.js";
import { attempt, flagChips, pager, score, table, when } from "./parts.js";
import { address } from "./places.js";
import { call, request } from "./server.js";

export const statusChips = (take) => [
  take.status !== "done" && html("span", { class: "chip fault" }, take.status),
  take.version > 0 && html("span", { class: "chip good" }, "corrected"),
  flagChips([...take.flags, ...take.former_flags]),
];

/** It saves itself. A checked take leaves the Flagged list when that is next opened, so a slip can be undone. */
export function checkBox({ id, checked }) {
  let busy = false; // disabling the box would take the keyboard's focus from it
  const save = async () => {
    busy = true;
    try {
      await request("PUT", `takes/${id}/checked`, { checked: box.checked });
    } catch (error) {
      box.checked = !box.checked;
      throw error;
    } finally {
      busy = false;
    }
  };
  const box = html("input", {
    type: "checkbox",
    checked,
    "aria-label": `Take ${id} is checked`,
    onclick: (event) => (busy || event.detail > 1) && event.preventDefault(),
    onchange: () => attempt(save),
  });
  return box;
}

const row = (take) => [
  take.version == null ? `Take ${take.id}` : html("a", { href: `#take?id=${take.id}` }, `Take ${take.id}`),
  take.label,
  take.session,
  take.block,
  take.trial,
  take.attempt,
  html("span", { class: "melody", title: take.melody }, take.melody),
  score(take.shown.correctness),
  score(take.shown.overall),
  statusChips(take),
  when(take.started),
  checkBox(take),
];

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

export async function takesView(options) {
  const takes = await listed(options);
  const turnTo = (page) => (location.hash = address("takes", { ...options, page: page + 1 }));
  const otherList = address("takes", { ...options, page: null, with_checked: !options.with_checked });
  const whose = options.participant && takes.length ? ` of ${takes[0].label}` : "";
  const headings = ["Take", "ID", "#Session", "Block", "#Trial", "#Attempt", "Melody", "#Correctness", "#Overall", "Marks", "When", "#Checked"];
  return [
    html("div", { class: "row spread" },
      html("h1", {}, `${options.flagged ? "Flagged takes" : "Takes"}${whose}`),
      options.flagged && html("a", { href: otherList }, options.with_checked ? "Hide those checked" : "Show those checked too"),
    ),
    table(headings, takes.map(row), options.flagged ? "No take needs a look." : "There are no takes yet."),
    pager((options.page ?? 1) - 1, opened.page_size, opened.numbers.length, turnTo),
  ];
}

import { html } from "../common/dom.js";
import { flagChips, pager, score, table, when } from "./parts.js";
import { call } from "./server.js";

export const statusChips = (take) => [
  take.status !== "done" && html("span", { class: "chip fault" }, take.status),
  take.version > 0 && html("span", { class: "chip good" }, "corrected"),
  flagChips(take.flags),
];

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
];

export async function takesView(options) {
  const { takes, total, page_size: size } = await call("GET", `takes?${new URLSearchParams(options)}`);
  const turnTo = (page) => (location.hash = `takes?${new URLSearchParams({ ...options, page })}`);
  const whose = options.participant && takes.length ? ` of ${takes[0].label}` : "";
  const headings = ["Take", "ID", "#Session", "Block", "#Trial", "#Attempt", "Melody", "#Correctness", "#Overall", "Marks", "When"];
  return [
    html("h1", {}, `${options.flagged ? "Flagged takes" : "Takes"}${whose}`),
    table(headings, takes.map(row), options.flagged ? "No take needs a look." : "There are no takes yet."),
    pager(Number(options.page ?? 0), size, total, turnTo),
  ];
}

// Who is taking part at a host, kept up to date.

import { html, present } from "../common/dom.js";
import { noteActivity } from "./idle.js";
import { table } from "./parts.js";
import { call } from "./server.js";

const REFRESH_MS = 3000;
const SHARE_FOR_THE_REST = 0.05; // of the server's time, since a large study takes it a second to list
const NEARLY_FULL = 0.8;

const row = ({ label, condition, block, progress, is_singing }) => [
  label,
  condition ?? "–",
  block,
  html("span", { class: "row" }, html("progress", { value: progress[0], max: progress[1] }), progress.join(" of ")),
  is_singing ? html("span", { class: "chip good" }, "Listening or singing") : "Reading or answering",
];

/** `refreshRest` brings the rest of the page up to date. A teacher who is watching this is not idle. */
export async function takingPartNow(signal, refreshRest) {
  const section = html("section", { id: "now" });
  async function refresh() {
    const { people, seats, waiting, disk_share } = await call("GET", "now");
    section.replaceChildren(
      ...present([
        html("h2", {}, `Now: ${people.length} of ${seats} seats${waiting ? `, and ${waiting} waiting` : ""}`),
        disk_share > NEARLY_FULL && html("p", { class: "warning" }, `Recordings take ${Math.round(100 * disk_share)}% of the room that the study was given. From 90%, nobody new is let in.`),
        table(["ID", "Condition", "Block", "Progress", "Doing"], people.map(row), "Nobody is taking part now."),
      ]),
    );
  }
  await refresh();
  let restIsDue = 0;
  async function keepUp() {
    if (!document.hidden) noteActivity();
    await refresh();
    const began = performance.now();
    if (began < restIsDue) return;
    await refreshRest();
    restIsDue = began + (performance.now() - began) / SHARE_FOR_THE_REST;
  }
  const timer = setInterval(() => keepUp().catch(() => {}), REFRESH_MS);
  if (signal.aborted) clearInterval(timer);
  signal.addEventListener("abort", () => clearInterval(timer));
  return section;
}

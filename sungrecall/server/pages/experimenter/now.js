// Who is taking part at a host, kept up to date.

import { html, present } from "../common/dom.js";
import { table } from "./parts.js";
import { call } from "./server.js";

const REFRESH_MS = 3000;
const NEARLY_FULL = 0.8;

const row = ({ label, condition, block, progress, is_singing }) => [
  label,
  condition ?? "–",
  block,
  html("span", { class: "row" }, html("progress", { value: progress[0], max: progress[1] }), progress.join(" of ")),
  is_singing ? html("span", { class: "chip good" }, "Listening or singing") : "Reading or answering",
];

export async function takingPartNow(signal) {
  const section = html("section", { id: "now" });
  async function refresh() {
    const { people, seats, waiting, disk_share } = await call("GET", "now");
    section.replaceChildren(
      ...present([
        html("h2", {}, `Now: ${people.length} of ${seats} seats${waiting ? `, and ${waiting} waiting` : ""}`),
        disk_share > NEARLY_FULL && html("p", { class: "warning" }, `Recordings take ${Math.round(100 * disk_share)}% of --max-gb. Nobody new is let in when that is nearly reached.`),
        table(["ID", "Condition", "Block", "Progress", "Doing"], people.map(row), "Nobody is taking part now."),
      ]),
    );
  }
  await refresh();
  const timer = setInterval(() => (signal.aborted ? clearInterval(timer) : refresh().catch(() => {})), REFRESH_MS);
  return section;
}

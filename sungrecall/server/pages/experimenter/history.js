// Every version of a take, and which note each one changed.

import { html } from "../common/dom.js";
import { sameNotes } from "./edits.js";
import { button, score, table, when } from "./parts.js";
import { pitchWords } from "./roll.js";

const span = ([onset, offset]) => `${onset.toFixed(2)} to ${offset.toFixed(2)} s`;

/** Notes are numbered as they were before the change, except one that it added. */
function describe({ version, change, notes }, versions) {
  if (change === "heard") return "As the engine heard it";
  const first = versions.find((each) => sameNotes(each.notes, notes));
  if (change === "restore" && first.version < version) return `Went back to version ${first.version}`;
  const before = versions[version - 1].notes;
  const only = (these, those) => [...these.keys()].filter((index) => !those.some((note) => sameNotes(note, these[index])));
  const [gone, added] = [only(before, notes), only(notes, before)];
  const [old, now, number] = [before[gone[0]], notes[added[0]], (gone[0] ?? added[0]) + 1];
  switch (`${gone.length} to ${added.length}`) {
    case "0 to 0":
      return "Changed no note";
    case "1 to 0":
      return `Deleted note ${number}, ${pitchWords(old[2])}`;
    case "0 to 1":
      return `Added note ${number}, ${pitchWords(now[2])}`;
    case "1 to 2":
      return `Split note ${number} at ${now[1].toFixed(2)} s`;
    case "2 to 1":
      return `Merged notes ${number} and ${gone[1] + 1}`;
    case "1 to 1":
      if (old[2] === now[2]) return `Moved note ${number}: now ${span(now)}`;
      return `Moved note ${number} from ${pitchWords(old[2])} to ${pitchWords(now[2])}`;
    default: // only a program changes several at once
      return `Changed notes ${(gone.length ? gone : added).map((index) => index + 1).join(", ")}`;
  }
}

export function historyTable(versions, restore) {
  const rows = versions.map((version) => [
    version.version,
    describe(version, versions),
    when(version.at),
    score(version.shown.correctness),
    score(version.shown.overall),
    version === versions.at(-1)
      ? html("span", { class: "chip good" }, "in use")
      : button("Restore", () => restore(version.notes), { class: "plain" }),
  ]);
  return table(["Version", "Change", "When", "#Correctness", "#Overall", "#"], rows.reverse());
}

// Every version of a take, and which note each one changed.

import { html } from "../common/dom.js";
import { sameNotes } from "./edits.js";
import { noteName } from "./numbering.js";
import { button, score, table, when } from "./parts.js";
import { pitchWords } from "./roll.js";

const span = ([onset, offset]) => `${onset.toFixed(2)} to ${offset.toFixed(2)} s`;

/** Notes are numbered as they were before the change, except one that it added. */
function describe({ version, change, notes, shown }, versions) {
  if (change === "heard") return "As the engine heard it";
  const first = versions.find((each) => sameNotes(each.notes, notes));
  if (change === "restore" && first.version < version) return `Went back to version ${first.version}`;
  const before = versions[version - 1].notes;
  const only = (these, those) => [...these.keys()].filter((index) => !those.some((note) => sameNotes(note, these[index])));
  const [gone, added] = [only(before, notes), only(notes, before)];
  const [old, now] = [before[gone[0]], notes[added[0]]];
  const nameBefore = (index) => noteName(versions[version - 1].shown.notes, index);
  const name = gone.length ? nameBefore(gone[0]) : noteName(shown.notes, added[0]);
  switch (`${gone.length} to ${added.length}`) {
    case "0 to 0":
      return "Changed no note";
    case "1 to 0":
      return `Deleted ${name}, ${pitchWords(old[2])}`;
    case "0 to 1":
      return `Added ${name}, ${pitchWords(now[2])}`;
    case "1 to 2":
      return `Split ${name} at ${now[1].toFixed(2)} s`;
    case "2 to 1":
      return `Merged ${name} with the next`;
    case "1 to 1":
      if (old[2] === now[2]) return `Moved ${name}: now ${span(now)}`;
      return `Moved ${name} from ${pitchWords(old[2])} to ${pitchWords(now[2])}`;
    default: // only a program changes several at once
      return `Changed ${Math.max(gone.length, added.length)} notes`;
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

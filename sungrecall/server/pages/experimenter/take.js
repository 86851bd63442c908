// One take: its scores, and the tools that correct its notes. Each change is saved and scored at once.

import { html, present } from "../common/dom.js";
import { bindKeys, checkingButtons } from "./checking.js";
import { Draft } from "./draft.js";
import * as edits from "./edits.js";
import { historyTable } from "./history.js";
import { capitalised, noteName } from "./numbering.js";
import { attempt, button, openDialog, repeatButton, score } from "./parts.js";
import { player } from "./player.js";
import { pitchWords, Roll, verdictWords } from "./roll.js";
import { call } from "./server.js";
import { checkBox, statusChips } from "./takes.js";

const SCORES = { correctness: "Correctness", overall: "Overall", accuracy: "Accuracy", opti3: "opti3", fitted_onset_f: "Fitted onset F" };
const KEYS =
  "Keys: Space plays, T the model, L loops a note. A accepts and goes on, N and P move, C comments, X excludes. " +
  "← → pick a note, ↑ ↓ move it, U and D by an octave. S splits, M merges, I adds, Delete deletes.";
const FINE_SECONDS = 0.01;
const FINE_SEMITONES = 0.1;

function noteWords(draft, index) {
  const [onset, offset, pitch] = draft.notes[index];
  const verdicts = draft.notes.map((note) => draft.verdictOn(note));
  const name = verdicts[index] ? capitalised(noteName(verdicts, index)) : "This note";
  return present([`${name}: ${pitchWords(pitch)}, ${onset.toFixed(2)} to ${offset.toFixed(2)} s`, verdicts[index] && verdictWords(verdicts[index])]).join(" · ");
}

export async function takeView({ id }, signal) {
  const take = await call("GET", `takes/${id}`);
  if (signal.aborted) return;
  const draft = new Draft(take, { change: refresh, revert: () => (roll.selected = null) });
  const roll = new Roll(draft, { pick: refreshTools, add: () => attempt(add), drag: (by) => attempt(() => nudge(by)) });

  /** Edits the note that is picked now, and not whichever is picked once earlier edits have been saved. */
  function change(kind, edit) {
    const index = roll.selected;
    if (index === null) return;
    if (kind === "delete") roll.selected = null;
    draft.edit(kind, edit(draft.notes, index));
    roll.revealSelected();
  }

  const nudge = (by, kind = "move") => change(kind, (notes, index) => edits.move(notes, index, by, take.duration));
  const split = (notes, index) => edits.split(notes, index, roll.cursor.time, take.contour, take.versions[0].notes);

  function add() {
    const [notes, index] = edits.add(draft.notes, roll.cursor.time, roll.cursor.pitch, take.contour, take.duration);
    roll.selected = index;
    draft.edit("add", notes);
  }

  function restore(notes) {
    roll.selected = null;
    draft.edit("restore", notes);
  }

  const tools = {
    up: repeatButton("Up", () => nudge({ semitones: 1 }), { title: "A semitone up (↑)" }),
    down: repeatButton("Down", () => nudge({ semitones: -1 }), { title: "A semitone down (↓)" }),
    octaveUp: button("Octave up", () => nudge({ semitones: 12 }, "octave")),
    octaveDown: button("Octave down", () => nudge({ semitones: -12 }, "octave")),
    split: button("Split", () => change("split", split)),
    merge: button("Merge with next", () => change("merge", edits.merge)),
    delete: button("Delete", () => change("delete", (notes, index) => notes.toSpliced(index, 1))),
  };
  const picked = html("span", { class: "soft picked", "aria-live": "polite" });

  function refreshTools() {
    const note = draft.notes[roll.selected];
    for (const tool of Object.values(tools)) tool.disabled = !note;
    tools.merge.disabled ||= roll.selected === draft.notes.length - 1;
    picked.textContent = note
      ? noteWords(draft, roll.selected)
      : "Pick a note, then drag it or its ends. Outlines are the target, in red if missed.";
  }

  roll.element.addEventListener("keydown", (event) => {
    const sideways = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const upwards = { ArrowDown: -1, ArrowUp: 1 }[event.key];
    if (sideways && !event.shiftKey) roll.pickNext(sideways);
    else if (roll.selected === null) return;
    else if (sideways) attempt(() => nudge({ seconds: sideways * FINE_SECONDS }));
    else if (upwards) attempt(() => nudge({ semitones: upwards * (event.shiftKey ? FINE_SEMITONES : 1) }));
    else if (event.key === "Delete") tools.delete.click();
    else return;
    event.preventDefault();
  });

  const [marks, remarks, scores, words, history] = ["row", "remarks", "tiles", "card stack", "history"].map((name) => html("div", { class: name }));
  function refresh() {
    const { shown, summary, versions, earlier } = draft.take;
    roll.refresh();
    refreshTools();
    marks.replaceChildren(...present(statusChips(draft.take)));
    const said = { "Doubtful cut": take.own.doubt, Excluded: draft.take.exclusion, Comment: draft.take.comment };
    remarks.replaceChildren(...present(Object.entries(said).map(([what, text]) => text && html("p", {}, html("b", {}, `${what}: `), text))));
    scores.ariaBusy = draft.isSaving;
    scores.replaceChildren(
      ...Object.entries(SCORES).map(([name, label]) =>
        html("div", { class: "card tile" }, html("b", { id: name }, score(shown[name])), html("span", {}, label)),
      ),
    );
    words.replaceChildren(html("h2", {}, "In words"), ...summary.map((line) => html("p", {}, line)));
    for (const { correctness, overall } of earlier) {
      words.append(html("p", { class: "soft" }, `Before rescoring: correctness ${score(correctness)}, overall ${score(overall)}.`));
    }
    history.replaceChildren(historyTable(versions, restore));
  }
  refresh();
  addEventListener("beforeunload", (event) => draft.isSaving && event.preventDefault(), { signal });

  async function showReport() {
    await draft.saved;
    const { address } = await call("POST", `takes/${id}/report`);
    if (signal.aborted) return;
    const frame = html("iframe", { src: address, title: "Report", sandbox: "allow-scripts" });
    const dialog = openDialog("report", button("Close the report", () => dialog.close()), frame);
  }

  const play = player(roll, draft, signal);
  const box = checkBox(take);
  const checking = checkingButtons(draft, box, refresh);
  function pickedNote() {
    if (roll.selected === null) roll.pickNext(1);
    return draft.notes[roll.selected];
  }
  const sounds = {
    Space: take.has_audio && play("Play recording", `takes/${id}/recording`),
    L: take.has_audio && play("Loop note", `takes/${id}/recording`, pickedNote),
    H: play("Play notes", `takes/${id}/notes`),
    T: play("Play model", `takes/${id}/model`),
  };
  const adding = button("Add", add);
  bindKeys({ ...sounds, ...checking, S: tools.split, M: tools.merge, U: tools.octaveUp, D: tools.octaveDown, I: adding }, signal);
  const place = `${take.label} · session ${take.session} · ${take.block}, trial ${take.trial}, attempt ${take.attempt} · ${take.melody}`;
  return [
    html("div", { class: "row spread top" },
      html("div", {}, html("div", { class: "row" }, html("h1", {}, `Take ${take.id}`), marks), html("p", { class: "soft" }, place)),
      scores,
    ),
    html("div", { class: "row" },
      Object.values(sounds),
      button("Report", showReport),
      picked,
    ),
    roll.element,
    html("div", { class: "row spread" },
      html("div", { class: "row", role: "toolbar", "aria-label": "Corrections" }, Object.values(tools), adding),
      html("div", { class: "row review" },
        html("label", { class: "row" }, box, "Checked"),
        take.next_flagged && html("a", { href: `#take?id=${take.next_flagged}` }, "Next to check"),
      ),
    ),
    html("div", { class: "row", role: "toolbar", "aria-label": "Checking" }, Object.values(checking), remarks),
    html("p", { class: "soft keys" }, KEYS),
    html("div", { class: "columns" }, words, history),
  ];
}

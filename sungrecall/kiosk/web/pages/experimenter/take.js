// One take: its scores, and the tools that correct its notes. Each change is saved and scored at once.

import { html, present } from "../common/dom.js";
import * as edits from "./edits.js";
import { attempt, button, openDialog, score, table, when } from "./parts.js";
import { noteName, Roll, verdictWords } from "./roll.js";
import { call, fetchBlob } from "./server.js";
import { statusChips } from "./takes.js";

const SCORES = { correctness: "Correctness", overall: "Overall", accuracy: "Accuracy", opti3: "opti3", fitted_onset_f: "Fitted onset F" };
const CHANGES = {
  heard: "As the engine heard it",
  move: "Moved a note",
  split: "Split a note",
  merge: "Merged two notes",
  add: "Added a note",
  delete: "Deleted a note",
  octave: "Shifted an octave",
  restore: "Went back",
};

function verdictOn(note) {
  if (!note) return "";
  return ` · ${verdictWords(note)}${note.target_index == null ? "" : ` · target note ${note.target_index + 1}`}`;
}

export async function takeView({ id }, signal) {
  let take = await call("GET", `takes/${id}`);
  let saving = Promise.resolve();
  const notes = () => take.versions.at(-1).notes;

  /** One at a time, so that each change builds on the last. */
  function change(kind, edit) {
    const save = async () => {
      const edited = edit(notes(), roll.selected);
      if (String(edited) === String(notes())) return;
      take = await call("POST", `takes/${id}/corrections`, { change: kind, notes: edited });
    };
    saving = saving.then(() => attempt(save)).then(refresh);
  }

  const nudge = (by, kind = "move") => change(kind, (all, index) => edits.move(all, index, by, take.duration));
  const add = () =>
    change("add", (all) => {
      const [edited, index] = edits.add(all, roll.cursor.time, roll.cursor.pitch, take.contour, take.duration);
      roll.selected = index;
      return edited;
    });
  const roll = new Roll({ pick: refreshTools, add, drag: (moved) => change("move", () => moved) });
  const tools = {
    up: button("Up", () => nudge({ semitones: 1 }), { title: "A semitone up (↑)" }),
    down: button("Down", () => nudge({ semitones: -1 }), { title: "A semitone down (↓)" }),
    octaveUp: button("Octave up", () => nudge({ semitones: 12 }, "octave")),
    octaveDown: button("Octave down", () => nudge({ semitones: -12 }, "octave")),
    split: button("Split", () => change("split", (all, index) => edits.split(all, index, roll.cursor.time, take.contour))),
    merge: button("Merge with next", () => change("merge", edits.merge)),
    delete: button("Delete", () => change("delete", (all, index) => all.toSpliced(index, 1))),
  };
  const picked = html("span", { class: "soft picked", "aria-live": "polite" });

  function refreshTools() {
    const note = notes()[roll.selected];
    for (const tool of Object.values(tools)) tool.disabled = !note;
    tools.merge.disabled ||= roll.selected === notes().length - 1;
    const cents = note && Math.round(100 * (note[2] - Math.round(note[2])));
    picked.textContent = note
      ? `Note ${roll.selected + 1}: ${noteName(note[2])} ${cents < 0 ? "−" : "+"}${Math.abs(cents)} cents, ${note[0].toFixed(2)} to ${note[1].toFixed(2)} s${verdictOn(take.result.notes[roll.selected])}`
      : "Pick a note, then drag it or its ends. Outlines are the target, in red if missed.";
  }

  roll.element.addEventListener("keydown", (event) => {
    const sideways = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const upwards = { ArrowDown: -1, ArrowUp: 1 }[event.key];
    if (sideways && !event.shiftKey) {
      roll.selected = Math.min(Math.max((roll.selected ?? -sideways) + sideways, 0), notes().length - 1);
      refresh();
    } else if (!notes()[roll.selected]) return;
    else if (sideways) nudge({ seconds: sideways * 0.01 });
    else if (upwards) nudge({ semitones: upwards * (event.shiftKey ? 0.1 : 1) });
    else if (event.key === "Delete") tools.delete.click();
    else return;
    event.preventDefault();
  });

  const [marks, scores, words, history] = ["row", "tiles", "card stack", ""].map((name) => html("div", { class: name }));
  function refresh() {
    roll.show(take, notes());
    refreshTools();
    marks.replaceChildren(...present(statusChips(take)));
    const values = { ...take.result, ...take.shown };
    scores.replaceChildren(
      ...Object.entries(SCORES).map(([name, label]) =>
        html("div", { class: "card tile" }, html("b", { id: name }, score(values[name])), html("span", {}, label)),
      ),
    );
    words.replaceChildren(html("h2", {}, "In words"), ...take.summary.map((line) => html("p", {}, line)));
    const rows = take.versions.map((version) => [
      CHANGES[version.change],
      when(version.at),
      score(version.shown.correctness),
      score(version.shown.overall),
      version === take.versions.at(-1)
        ? html("span", { class: "chip good" }, "in use")
        : button("Restore", () => change("restore", () => version.notes), { class: "plain" }),
    ]);
    history.replaceChildren(table(["Version", "When", "#Correctness", "#Overall", "#"], rows.reverse()));
  }
  refresh();

  async function showReport() {
    const { address } = await call("POST", `takes/${id}/report`);
    const frame = html("iframe", { src: address, title: "Report", sandbox: "allow-scripts" });
    const dialog = openDialog("report", button("Close the report", () => dialog.close()), frame);
  }

  const play = player(roll, signal);
  const place = `${take.label} · session ${take.session} · ${take.block}, trial ${take.trial}, attempt ${take.attempt} · ${take.melody}`;
  return [
    html("div", { class: "row spread top" },
      html("div", {}, html("div", { class: "row" }, html("h1", {}, `Take ${take.id}`), marks), html("p", { class: "soft" }, place)),
      scores,
    ),
    html("div", { class: "row" },
      play("Play recording", `takes/${id}/recording`),
      play("Play notes", `takes/${id}/notes`),
      button("Report", showReport),
      picked,
    ),
    roll.element,
    html("div", { class: "row", role: "toolbar", "aria-label": "Corrections" }, Object.values(tools), button("Add", add, { title: "Add a note where you last clicked" })),
    html("div", { class: "columns" }, words, history),
  ];
}

/** Makes buttons that each play one sound, with the cursor following it. */
function player(roll, signal) {
  const audio = new Audio();
  const follow = () => {
    roll.showTime(audio.paused ? roll.cursor.time : audio.currentTime);
    if (!audio.paused) requestAnimationFrame(follow);
  };
  signal.addEventListener("abort", () => audio.pause());
  return (label, path) =>
    button(label, async ({ target }) => {
      const wasPlaying = target.ariaPressed === "true";
      audio.pause();
      if (wasPlaying) return;
      URL.revokeObjectURL(audio.src);
      audio.src = await fetchBlob("GET", path);
      await audio.play();
      target.ariaPressed = "true";
      audio.addEventListener("pause", () => (target.ariaPressed = "false"), { once: true });
      follow();
    }, { class: "primary", "aria-pressed": "false" });
}

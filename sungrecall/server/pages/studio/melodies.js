// Adding a melody: a file, typed notes, or the teacher's own singing.

import { html } from "../common/dom.js";
import { recordMelody } from "./microphone.js";
import { button, field, form, openDialog, saying, showAgain } from "./parts.js";
import { call, request } from "./server.js";
import { chooseTask, chosen, text, WHOLE } from "./state.js";

const LARGEST_MB = 30; // as in server/studio/server.py
const EXAMPLES = { letters: "C4 D4 E4:2 r G4", german: "C4 D4 Es4:2 r H3", fixed_do: "do re mi:2 r sol3", movable_do: "do re mi:2 r do'", numbers: "1 2 3:2 r 1'" };

export function useMelody(melody, more = {}) {
  chooseTask({ melody, ...WHOLE, tempo: 100, ...more });
  if (location.hash) location.hash = "";
  else showAgain();
}

export async function addFile(file, name = file.name, part = {}) {
  if (file.size > LARGEST_MB * 1e6) throw new Error(text("too_large", { size: LARGEST_MB }));
  try {
    useMelody((await call("POST", "melodies/file", file, { name, ...part })).name);
  } catch (error) {
    if (error.status !== 409) throw error.status === 422 ? new Error(`${text("no_melody")} (${error.message})`) : error;
    const choice = html("input", { name: "part", required: true, size: 8 });
    openDialog(text("which_part"), html("p", {}, error.message), form((chosenPart) => addFile(file, name, chosenPart), field(text("part_number"), choice), html("button", {}, text("add"))));
  }
}

export function offerToAdd(current) {
  const name = html("input", { id: "name", autocomplete: "off", maxlength: 80 });
  const file = html("input", { type: "file", onchange: saying(() => file.files[0] && addFile(file.files[0])) });
  const typed = html("input", { name: "notes", required: true, autocomplete: "off", placeholder: EXAMPLES[chosen.custom] });
  const addTyped = async ({ notes }) => useMelody((await call("POST", "melodies/typed", { name: name.value, notes })).name);
  let recording = null;

  async function singIt({ target }) {
    if (recording) return recording.abort();
    recording = new AbortController();
    try {
      const wav = await recordMelody(() => (target.textContent = text("finished_singing")), recording.signal);
      if (dialog.open) await addFile(wav, `${name.value || text("sung_melody")}.wav`);
    } finally {
      recording = null;
      target.textContent = text("sing_it");
    }
  }

  async function remove() {
    await request("DELETE", "melodies", undefined, { name: current.name });
    useMelody("twinkle");
  }

  const dialog = openDialog(
    text("add_melody"),
    field(text("melody_name"), name),
    form(addTyped, field(text("type_notes"), typed), html("button", {}, text("add"))),
    field(text("choose_file"), file),
    html("div", { class: "row" }, button(text("sing_it"), singIt), current.is_own && button(text("remove_melody", { name: current.title }), remove, { class: "plain" })),
  );
  dialog.addEventListener("close", () => recording?.abort());
}

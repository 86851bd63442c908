// The corrections, as pure functions. Each takes notes in order, as [onset, offset, pitch], and gives new ones.

export const SHORTEST = 0.03;

const SAME_PITCH = 1e-6;

/** For single notes and for lists of them. */
export const sameNotes = (these, those) => String(these) === String(those);

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** A singer sings one note at a time, so a note stops at its neighbours. */
const room = (notes, index, duration) => [notes[index - 1]?.[1] ?? 0, notes[index + 1]?.[0] ?? Math.max(duration, notes[index][1])];

export function move(notes, index, { seconds = 0, semitones = 0, edge }, duration) {
  const [earliest, latest] = room(notes, index, duration);
  let [onset, offset, pitch] = notes[index];
  if (edge === "onset") onset = clamp(onset + seconds, earliest, Math.max(offset - SHORTEST, onset));
  else if (edge === "offset") offset = clamp(offset + seconds, Math.min(onset + SHORTEST, offset), latest);
  else if (seconds) {
    const shift = clamp(seconds, earliest - onset, latest - offset);
    [onset, offset] = [Math.max(onset + shift, earliest), Math.min(offset + shift, latest)];
  }
  return notes.with(index, [onset, offset, clamp(pitch + semitones, 0, 127)]);
}

/** The median of the pitch track between two times, if the voice sounded there. */
export function sungPitch(contour, from, to) {
  const hz = contour.filter(([time, value]) => value && time >= from && time < to).map(([, value]) => value);
  return hz.length ? 69 + 12 * Math.log2(hz.sort((a, b) => a - b)[hz.length >> 1] / 440) : null;
}

const inOctaveOf = (wanted, pitch) => pitch - 12 * Math.round((pitch - wanted) / 12);

/** Whether its pitch, octave apart, is neither one that the engine `heard` there nor the pitch track's. */
function isRetuned([onset, offset, pitch], contour, heard) {
  const overlapping = heard.filter((note) => note[0] < offset && note[1] > onset);
  const measured = [...overlapping.map((note) => note[2]), sungPitch(contour, onset, offset)];
  return !measured.some((each) => each !== null && Math.abs(inOctaveOf(pitch, each) - pitch) < SAME_PITCH);
}

/** At `time` if that is inside the note, or else in half. Each part takes the pitch sung there, or the corrected one. */
export function split(notes, index, time, contour, heard) {
  const [onset, offset, pitch] = notes[index];
  if (offset - onset < 2 * SHORTEST) throw new Error("That note is too short to split.");
  const at = time > onset + SHORTEST && time < offset - SHORTEST ? time : (onset + offset) / 2;
  const keepsPitch = isRetuned(notes[index], contour, heard);
  const part = (from, to) => [from, to, keepsPitch ? pitch : inOctaveOf(pitch, sungPitch(contour, from, to) ?? pitch)];
  return notes.toSpliced(index, 1, part(onset, at), part(at, offset));
}

/** With the next note, at the pitch of the longer. */
export function merge(notes, index) {
  const [first, second] = notes.slice(index, index + 2);
  const longer = first[1] - first[0] >= second[1] - second[0] ? first : second;
  return notes.toSpliced(index, 2, [first[0], second[1], longer[2]]);
}

/** In the gap at `time`. The pitch is the voice's there, unless `pitch` is far from it. */
export function add(notes, time, pitch, contour, duration) {
  const index = notes.filter(([onset]) => onset <= time).length;
  const offset = Math.min(time + 0.3, notes[index]?.[0] ?? duration);
  if (time < (notes[index - 1]?.[1] ?? 0) || offset - time < SHORTEST) {
    throw new Error("There is no room for a note there. Click in a gap between notes first, or split a note.");
  }
  const sung = sungPitch(contour, time, offset);
  return [notes.toSpliced(index, 0, [time, offset, sung && Math.abs(sung - pitch) < 2 ? sung : pitch]), index];
}

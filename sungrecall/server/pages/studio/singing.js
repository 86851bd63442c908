// A take as it is sung: its events in, and the voice and the verdicts on the target's clock and in its key out.

const EASING_SECONDS = 0.12;
const AT_REST = 0.01; // semitones

export class Singing {
  voice = []; // [seconds in the take, MIDI pitch or null]
  notes = new Map(); // by the sung note's index
  missed = new Set();
  #target;
  #first;
  #along;
  #fit = null; // the engine's latest: start, tempo and shift
  #shift = null; // eases towards the fit's, so that the line never jumps
  #hasNews = true;
  #anchors = []; // [seconds in the take, seconds in the target], where a sung note began

  constructor({ notes, first }, along) {
    this.#target = notes;
    this.#first = first - 1;
    this.#along = along;
  }

  /** Whether it would now be drawn otherwise than when it was last `placed`. */
  get hasChanged() {
    return this.#hasNews || (this.#fit !== null && Math.abs(this.#fit.shift - this.#shift) > AT_REST);
  }

  hear(event) {
    this.#hasNews ||= event.event !== "level";
    if (event.event === "pitch") {
      const pitch = event.hz ? 69 + 12 * Math.log2(event.hz / 440) : null;
      const [onset, , wanted] = this.#target[this.#first];
      this.voice.push([event.time, pitch]);
      if (pitch && !this.#fit) this.#fit = { start: event.time - onset, tempo: 1, shift: 12 * Math.round((pitch - wanted) / 12) };
    } else if (event.event === "progress" && (event.sung || this.#along)) {
      this.#fit = { start: event.start_offset, tempo: event.tempo_ratio, shift: event.shift };
    } else if (event.event === "missed") this.missed.add(event.index);
    else if (["note", "verdict", "withdrawn"].includes(event.event)) {
      if (event.event === "withdrawn") this.notes.delete(event.index);
      else this.notes.set(event.index, { ...this.notes.get(event.index), ...event });
      this.missed.delete(event.target);
      const matched = [...this.notes.values()].filter((note) => note.target != null && note.onset != null);
      this.#anchors = matched.map((note) => [note.onset, this.#target[note.target][0]]).sort(([a], [b]) => a - b);
      this.#anchors = this.#anchors.filter(([, wanted], place, all) => !place || wanted > all[place - 1][1]);
    }
  }

  /** By target note: hit, sharp, flat, early, late or missed. */
  verdicts() {
    const verdicts = new Map([...this.missed].map((index) => [index, "missed"]));
    for (const { target, verdict, cents } of this.notes.values()) {
      if (target != null) verdicts.set(target, verdict === "wrong_pitch" ? (cents > 0 ? "sharp" : "flat") : verdict);
    }
    return verdicts;
  }

  /** Each frame of the voice as [seconds in the target, pitch in its key]. A recall is stretched from note to note. */
  placed(secondsSinceLastCall) {
    this.#hasNews = false;
    if (!this.#fit) return [];
    const { start, tempo, shift } = this.#fit;
    this.#shift ??= shift;
    this.#shift += (shift - this.#shift) * Math.min(secondsSinceLastCall / EASING_SECONDS, 1);
    const anchors = this.#along || !this.#anchors.length ? [[start, 0]] : this.#anchors;
    let place = 0;
    return this.voice.map(([time, pitch]) => {
      while (anchors[place + 1]?.[0] <= time) place++;
      const [[from, wanted], next] = [anchors[place], anchors[place + 1]];
      const pace = next && time >= from ? (next[1] - wanted) / (next[0] - from) : 1 / tempo;
      return [wanted + (time - from) * pace, pitch && pitch - this.#shift];
    });
  }
}

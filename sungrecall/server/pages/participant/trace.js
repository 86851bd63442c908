// Draws the voice over the target. The target stays still, and the voice is brought to its clock and key.

import { html } from "../common/dom.js";

const LONGEST_VIEW = 12;
const EASING_SECONDS = 0.25;
const UNSCORED_OPACITY = 0.3;
const LOOKS = {
  target: { fill: "--card", stroke: "--soft" },
  hit: { fill: "--right", stroke: "--green" },
  partly: { fill: "--partly", stroke: "--soft" },
  added: { fill: "--added", stroke: "--red" },
};

function boundsOf(notes) {
  const [onsets, offsets, pitches] = [0, 1, 2].map((column) => notes.map((note) => note[column]));
  const [low, high] = [Math.min(...pitches), Math.max(...pitches)];
  return { middle: (low + high) / 2, height: Math.max(high - low + 5, 6), begin: Math.min(0, ...onsets), end: Math.max(...offsets) };
}

export class Trace {
  element = html("canvas", { class: "trace", "aria-hidden": "true" });
  #target;
  #along;
  #bounds;
  #voice = []; // [seconds, MIDI pitch or null]
  #hits = new Map(); // sung note's index -> target note's index
  #marks = { partly: [], added: [], numbered: [], scored: [0, Infinity] }; // of a finished take
  #fit = null; // the engine's latest
  #shown = null; // eases towards it, so that the line glides and never jumps
  #head = 0; // how much of the voice is drawn, which runs evenly though pitches come in bursts
  #live = true;
  #lastFrame = 0;

  constructor(target, along = false) {
    this.#along = along;
    this.#target = target;
    this.#bounds = boundsOf(target);
    requestAnimationFrame((now) => this.#frame(now));
  }

  hear(event) {
    if (event.event === "pitch") {
      const pitch = event.hz ? 69 + 12 * Math.log2(event.hz / 440) : null;
      this.#voice.push([event.time, pitch]);
      if (pitch && !this.#fit) {
        const [onset, , first] = this.#target[0];
        this.#fit = { start: event.time - onset, tempo: 1, shift: 12 * Math.round((pitch - first) / 12) };
      }
    } else if (event.event === "progress" && (event.sung || this.#along)) {
      this.#fit = { start: event.start_offset, tempo: event.tempo_ratio, shift: event.shift };
    } else if (event.verdict === "hit") this.#hits.set(event.index, event.target);
    else if (event.verdict || event.event === "withdrawn") this.#hits.delete(event.index);
  }

  /** Shows a finished take, whose voice is already on the target's clock. */
  settle({ hits, voice, partly, added, numbered, scored }) {
    this.#marks = { partly, added, numbered, scored };
    this.#bounds = boundsOf([...this.#target, ...added]);
    this.#live = false;
    this.#hits = new Map(hits.entries());
    this.#voice = voice;
    this.#fit = { start: 0, tempo: 1, shift: 0 };
    this.#head = Infinity;
  }

  #frame(now) {
    if (!this.element.isConnected) return;
    const elapsed = Math.min((now - this.#lastFrame) / 1000, 0.1);
    this.#lastFrame = now;
    if (this.#fit) {
      this.#shown ??= { ...this.#fit };
      const share = 1 - Math.exp(-elapsed / EASING_SECONDS);
      for (const name in this.#fit) this.#shown[name] += share * (this.#fit[name] - this.#shown[name]);
    }
    if (this.#live && this.#voice.length) {
      this.#head += (1 - Math.exp(-elapsed / 0.06)) * (this.#voice.at(-1)[0] - this.#head);
    }
    this.#draw();
    if (this.#live) requestAnimationFrame((next) => this.#frame(next));
  }

  #draw() {
    const canvas = this.element;
    const width = (canvas.width = canvas.clientWidth * devicePixelRatio);
    const height = (canvas.height = canvas.clientHeight * devicePixelRatio);
    const pen = canvas.getContext("2d");
    const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
    const { middle, height: semitones, begin, end } = this.#bounds;
    const { start, tempo, shift } = this.#shown ?? { start: Infinity, tempo: 1, shift: 0 };
    const onTargetClock = (time) => (time - start) / tempo;

    const view = this.#live ? Math.min(end, LONGEST_VIEW) : end - begin;
    const left = Math.min(Math.max(onTargetClock(this.#head) - view / 2, begin), end - view);
    const x = (time) => width * (0.05 + (0.9 * (time - left)) / view);
    const y = (pitch) => height * (0.5 - (pitch - middle) / semitones);

    const hits = new Set(this.#hits.values());
    const bar = height / semitones;
    pen.lineWidth = height / 200;
    const drawNote = ([onset, offset, pitch], { fill, stroke }) => {
      pen.beginPath();
      pen.roundRect(x(onset) + 1, y(pitch) - bar / 2, x(offset) - x(onset) - 2, bar, height / 40);
      Object.assign(pen, { fillStyle: colour(fill), strokeStyle: colour(stroke) });
      pen.fill();
      pen.stroke();
    };
    const { partly, added, numbered, scored: [first, last] } = this.#marks;
    this.#target.forEach((note, index) => {
      pen.globalAlpha = index < first || index > last ? UNSCORED_OPACITY : 1;
      drawNote(note, LOOKS[hits.has(index) ? "hit" : partly.includes(index) ? "partly" : "target"]);
    });
    pen.globalAlpha = 1;
    for (const note of added) drawNote(note, LOOKS.added);
    Object.assign(pen, { font: `600 ${height / 14}px sans-serif`, textAlign: "center", textBaseline: "top", fillStyle: colour("--ink") });
    for (const index of numbered) pen.fillText(index + 1, x((this.#target[index][0] + this.#target[index][1]) / 2), height / 60);

    Object.assign(pen, { lineWidth: height / 80, lineCap: "round", lineJoin: "round" });
    pen.strokeStyle = pen.fillStyle = colour("--blue");
    pen.beginPath();
    let tip = null;
    let before = null;
    for (const [time, pitch] of this.#voice) {
      if (time > this.#head) break;
      tip = pitch && [x(onTargetClock(time)), Math.min(Math.max(y(pitch - shift), 0.02 * height), 0.98 * height)];
      if (tip) pen[before && Math.abs(pitch - before) < 2 ? "lineTo" : "moveTo"](...tip);
      before = pitch;
    }
    pen.stroke();
    if (this.#along) pen.fillRect(x(onTargetClock(this.#head)), 0, height / 300, height);
    if (tip && this.#live) {
      pen.beginPath();
      pen.arc(...tip, height / 45, 0, 2 * Math.PI);
      pen.fill();
    }
  }
}

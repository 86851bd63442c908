// Draws the voice over the target. The target stays still, and the voice is brought to its clock and key.

import { html } from "../common/dom.js";

const LONGEST_VIEW = 12;
const EASING_SECONDS = 0.25;
const HIT_FILL = "#8fd3ae";

export class Trace {
  element = html("canvas", { class: "trace", "aria-hidden": "true" });
  #target;
  #along;
  #bounds;
  #voice = []; // [seconds, MIDI pitch or null]
  #hits = new Map(); // sung note's index -> target note's index
  #fit = null; // the engine's latest
  #shown = null; // eases towards it, so that the line glides and never jumps
  #head = 0; // how much of the voice is drawn, which runs evenly though pitches come in bursts
  #live = true;
  #lastFrame = 0;

  constructor(target, along = false) {
    this.#along = along;
    this.#target = target;
    const pitches = target.map((note) => note[2]);
    const [low, high] = [Math.min(...pitches), Math.max(...pitches)];
    this.#bounds = { middle: (low + high) / 2, height: Math.max(high - low + 5, 6), end: target.at(-1)[1] };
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
  settle(hits, voice) {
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
    const { middle, height: semitones, end } = this.#bounds;
    const { start, tempo, shift } = this.#shown ?? { start: Infinity, tempo: 1, shift: 0 };
    const onTargetClock = (time) => (time - start) / tempo;

    const view = this.#live ? Math.min(end, LONGEST_VIEW) : end;
    const left = Math.min(Math.max(onTargetClock(this.#head) - view / 2, 0), end - view);
    const x = (time) => width * (0.05 + (0.9 * (time - left)) / view);
    const y = (pitch) => height * (0.5 - (pitch - middle) / semitones);

    const hits = new Set(this.#hits.values());
    const bar = height / semitones;
    pen.lineWidth = height / 200;
    this.#target.forEach(([onset, offset, pitch], index) => {
      pen.beginPath();
      pen.roundRect(x(onset) + 1, y(pitch) - bar / 2, x(offset) - x(onset) - 2, bar, height / 40);
      pen.fillStyle = hits.has(index) ? HIT_FILL : colour("--card");
      pen.strokeStyle = colour(hits.has(index) ? "--green" : "--soft");
      pen.fill();
      pen.stroke();
    });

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

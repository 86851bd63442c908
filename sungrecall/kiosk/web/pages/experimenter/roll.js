// The piano roll: the target, what was left out, the pitch track and the notes, which can be picked and dragged.

import { html, present, svg } from "../common/dom.js";
import { move } from "./edits.js";

const NAMES = ["C", "C♯", "D", "E♭", "E", "F", "F♯", "G", "A♭", "A", "B♭", "B"];
const MARGIN = { left: 46, bottom: 24 };
const FEWEST_PIXELS_A_SECOND = 110;
const GRIP = 7;
const LETTER = 7; // about how wide a letter of a label is
const LINE = 14; // the height of a label
const INSET = 5; // between a shaded stretch's edge and its label

export const noteName = (pitch) => `${NAMES[Math.round(pitch) % 12]}${Math.floor(Math.round(pitch) / 12) - 1}`;

/** Version 0.1 stored neither `scored` nor `certainty`. */
export function verdictWords({ verdict, certainty, scored = true }) {
  if (!scored) return "not scored";
  return `${verdict.replace("_", " ")}${certainty == null ? "" : `, ${Math.round(100 * certainty)}% sure`}`;
}

const between = (low, high) => Array.from({ length: high - low + 1 }, (_, step) => low + step);

export class Roll {
  picture = svg("svg", { role: "img", "aria-label": "Piano roll" });
  element = html("div", { class: "card roll", tabindex: 0 }, this.picture);
  selected = null;
  cursor = { time: 0, pitch: 60 };
  #take;
  #notes;
  #scale;
  #on;
  #playhead;

  /** `on` has pick(), drag(notes) and add(). */
  constructor(on) {
    this.#on = on;
    this.picture.addEventListener("pointerdown", (event) => this.#press(event));
    this.picture.addEventListener("dblclick", () => this.selected === null && on.add());
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  show(take, notes) {
    this.#take = take;
    this.#notes = notes;
    if (this.selected >= notes.length) this.selected = null;
    this.draw();
  }

  showTime(time) {
    this.#playhead?.setAttribute("transform", `translate(${this.#scale.x(time)})`);
  }

  #measure() {
    const { target, duration } = this.#take;
    const pitches = [...target, ...this.#notes].map((note) => note[2]);
    const [low, high] = [Math.floor(Math.min(...pitches)) - 3, Math.ceil(Math.max(...pitches)) + 3];
    const seconds = Math.max(duration, target.at(-1)[1]);
    const width = Math.max(this.element.clientWidth, seconds * FEWEST_PIXELS_A_SECOND);
    const height = this.element.clientHeight;
    const perSecond = (width - MARGIN.left - 8) / seconds;
    const row = (height - MARGIN.bottom) / (high - low + 1);
    const x = (time) => MARGIN.left + time * perSecond;
    const y = (pitch) => (high + 0.5 - pitch) * row;
    return { low, high, seconds, width, height, perSecond, row, x, y };
  }

  draw(notes = this.#notes) {
    if (!this.element.clientHeight) return;
    const { low, high, seconds, width, height, row, x, y } = (this.#scale = this.#measure());
    const floor = height - MARGIN.bottom;
    const box = ([onset, offset, pitch], tall, attributes) =>
      svg("rect", { x: x(onset), y: y(pitch) - tall / 2, width: x(offset) - x(onset), height: tall, rx: 3, ...attributes });

    const rows = between(low, high).map((pitch) => {
      const black = NAMES.at(pitch % 12).length > 1;
      return [
        black && svg("rect", { class: "black", x: MARGIN.left, y: y(pitch + 0.5), width, height: row }),
        (row > 15 || !black) && pitch >= 0 && svg("text", { x: 8, y: y(pitch) + 4 }, noteName(pitch)),
      ];
    });
    const ticks = between(0, Math.floor(seconds)).map((second) => [
      svg("line", { class: "tick", x1: x(second), x2: x(second), y2: floor }),
      svg("text", { x: x(second) - 6, y: height - 7 }, `${second} s`),
    ]);
    const leftOut = this.#take.left_out.map(({ start, end, sound }) => {
      const [across, label] = [x(end) - x(start), `${sound}, left out`];
      const narrow = across < LETTER * label.length + 2 * INSET;
      return [
        svg("rect", { class: "left-out", x: x(start), width: across, height: floor }),
        svg("text", { class: narrow ? "sound narrow" : "sound", x: x(start) + (narrow ? across / 2 : INSET), y: INSET }, label),
      ];
    });
    const voice = this.#take.contour.map(([time, hz], frame, all) => {
      const joined = Math.abs(Math.log2(hz / all[frame - 1]?.[1])) < 0.25;
      return hz ? `${joined ? "L" : "M"}${x(time)} ${y(69 + 12 * Math.log2(hz / 440))}` : "";
    });
    const sung = notes.map((note, index) => {
      const { verdict = "extra", scored = true } = this.#take.result.notes[index] ?? {};
      const classes = `note ${scored ? verdict : "unscored"}${index === this.selected ? " selected" : ""}`;
      const label = verdict === "hit" || !scored ? index + 1 : `${index + 1} ${verdict.replace("_", " ")}`;
      return [
        box(note, Math.max(row * 0.7, 12), { class: classes, "data-index": index }),
        svg("text", { class: "label", x: x(note[0]) + 1, y: y(note[2]) - Math.max(row / 2, 7) - 3 }, label),
      ];
    });
    const [boxes, labels] = [0, 1].map((part) => sung.map((parts) => parts[part]));
    this.#playhead = svg("line", { class: "playhead", y2: floor });
    this.showTime(this.cursor.time);
    this.picture.setAttribute("width", width);
    this.picture.setAttribute("height", height);
    const { missed, target_verdicts: verdicts } = this.#take.result;
    const target = this.#take.target.map((note, index) => {
      if (!missed.includes(index)) return box(note, row, { class: "target" });
      const judged = verdicts?.find((each) => each.target_index === index) ?? { verdict: "missed" };
      const isInARun = missed.includes(index - 1) || missed.includes(index + 1); // whose labels would overlap
      return [
        box(note, row, { class: "target missed" }),
        !isInARun && svg("text", { class: "label", x: x(note[0]) + 1, y: y(note[2]) + row / 2 + LINE }, verdictWords(judged)),
      ];
    });
    this.picture.replaceChildren(
      ...present([rows, ticks, leftOut, target, boxes, svg("path", { class: "voice", d: voice.join("") }), labels, this.#playhead]),
    );
  }

  #press(press) {
    const { perSecond, row, high, x } = this.#scale;
    const frame = this.picture.getBoundingClientRect();
    const across = press.clientX - frame.left;
    const time = Math.max((across - MARGIN.left) / perSecond, 0);
    this.cursor = { time, pitch: Math.round(high + 0.5 - (press.clientY - frame.top) / row) };
    const index = (this.selected = press.target.dataset.index ? Number(press.target.dataset.index) : null);
    this.picture.setPointerCapture(press.pointerId);
    this.draw();
    this.#on.pick();
    if (index === null) return;

    const [left, right] = this.#notes[index].slice(0, 2).map(x);
    const grip = Math.min(GRIP, (right - left) / 4);
    const edge = across < left + grip ? "onset" : across > right - grip ? "offset" : null;
    const dragging = new AbortController();
    let moved = this.#notes;
    const follow = ({ clientX, clientY }) => {
      // A drag goes one way only, so that mending a pitch never nudges a time.
      const [dx, dy] = [clientX - press.clientX, press.clientY - clientY];
      const sideways = edge || Math.abs(dx) > Math.abs(dy);
      const by = sideways ? { seconds: Math.abs(dx) > 3 ? dx / perSecond : 0, edge } : { semitones: Math.round(dy / row) };
      this.draw((moved = move(this.#notes, index, by, this.#take.duration)));
    };
    const release = ({ type }) => {
      dragging.abort();
      if (type === "pointerup") this.#on.drag(moved);
      else this.draw();
    };
    this.picture.addEventListener("pointermove", follow, dragging);
    for (const type of ["pointerup", "pointercancel"]) this.picture.addEventListener(type, release, dragging);
  }
}

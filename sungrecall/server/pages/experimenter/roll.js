// The piano roll: the target, what was left out, the pitch track and the notes, which can be picked and dragged.
// They are the notes as heard, so a held note that was cut in two is two boxes with one verdict.

import { html, present, svg } from "../common/dom.js";
import { move, sameNotes } from "./edits.js";

const NAMES = ["C", "C♯", "D", "E♭", "E", "F", "F♯", "G", "A♭", "A", "B♭", "B"];
const MARGIN = { left: 46, bottom: 24 };
const FEWEST_PIXELS_A_SECOND = 110;
const AFTER_NOTE = 0.02;
const GRIP = 7;
const CONTEXT = 60; // pixels that stay in view beside what the roll is following
const LETTER = 7; // about how wide a letter of a label is
const LINE = 14; // the height of a label
const INSET = 5; // between a shaded stretch's edge and its label

const noteName = (pitch) => `${NAMES[Math.round(pitch) % 12]}${Math.floor(Math.round(pitch) / 12) - 1}`;

export function pitchWords(pitch) {
  const cents = Math.round(100 * (pitch - Math.round(pitch)));
  return `${noteName(pitch)} ${cents < 0 ? "−" : "+"}${Math.abs(cents)} cents`;
}

/** Schema 1 stored neither `scored` nor `certainty`. */
export function verdictWords({ verdict, certainty, scored = true }) {
  if (!scored) return "not scored";
  return `${verdict.replace("_", " ")}${certainty == null ? "" : `, ${Math.round(100 * certainty)}% sure`}`;
}

const isBlack = (pitch) => NAMES.at(pitch % 12).length > 1;

const between = (low, high) => Array.from({ length: high - low + 1 }, (_, step) => low + step);

export class Roll {
  picture = svg("svg", { role: "img", "aria-label": "Piano roll" });
  #names = svg("svg", { class: "names", width: MARGIN.left, "aria-hidden": "true" });
  element = html("div", { class: "card roll", tabindex: 0 }, this.#names, this.picture);
  selected = null;
  cursor = { time: 0, pitch: 60 };
  #draft;
  #scale;
  #on;
  #playhead;
  #drag = null; // the notes and the one picked when it began, and how far it has gone

  /** `on` has pick(), drag(by) and add(). */
  constructor(draft, on) {
    this.#draft = draft;
    this.#on = on;
    this.picture.addEventListener("pointerdown", (event) => this.#press(event));
    this.picture.addEventListener("dblclick", () => this.selected === null && on.add());
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  get #take() {
    return this.#draft.take;
  }

  /** A drag outlives the saving of earlier edits, but not a change to the notes that it began on. */
  refresh() {
    if (this.#drag && !sameNotes(this.#drag.notes, this.#draft.notes)) this.#drag = null;
    this.#draw();
  }

  pickNext(step) {
    const last = this.#draft.notes.length - 1;
    if (last < 0 || this.#drag) return;
    this.selected = this.selected === null ? 0 : Math.min(Math.max(this.selected + step, 0), last);
    const [, offset, pitch] = this.#draft.notes[this.selected];
    this.cursor = { time: offset + AFTER_NOTE, pitch: Math.round(pitch) }; // where a key adds one
    this.#draw();
    this.revealSelected();
    this.#on.pick();
  }

  revealSelected() {
    if (this.selected === null) return;
    const [left, right] = this.#draft.notes[this.selected].slice(0, 2).map(this.#scale.x);
    const { scrollLeft, clientWidth } = this.element;
    const [least, most] = [right + CONTEXT - clientWidth, left - CONTEXT - MARGIN.left];
    if (least <= most) this.element.scrollLeft = Math.min(Math.max(scrollLeft, least), most);
    else if (scrollLeft < most || scrollLeft > least) this.element.scrollLeft = most; // it is wider than the roll
  }

  /** At the cursor if `time` is null. While a sound plays, the roll turns the page to keep it in view. */
  showPlayhead(time) {
    const at = this.#scale.x(time ?? this.cursor.time);
    this.#playhead.setAttribute("transform", `translate(${at})`);
    const across = at - this.element.scrollLeft;
    if (time === null || this.#drag || (across >= MARGIN.left && across <= this.element.clientWidth - CONTEXT)) return;
    this.element.scrollLeft = at - MARGIN.left - CONTEXT;
  }

  #measure() {
    const { target, duration } = this.#take;
    const pitches = [...target, ...this.#draft.notes].map((note) => note[2]);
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

  #draw() {
    if (!this.element.clientHeight) return;
    const { notes: placed } = this.#draft;
    const notes = this.#drag ? move(placed, this.selected, this.#drag.by, this.#take.duration) : placed;
    const { low, high, seconds, width, height, row, x, y } = (this.#scale = this.#measure());
    const floor = height - MARGIN.bottom;
    const box = ([onset, offset, pitch], tall, attributes) =>
      svg("rect", { x: x(onset), y: y(pitch) - tall / 2, width: x(offset) - x(onset), height: tall, rx: 3, ...attributes });

    const rows = between(low, high)
      .filter(isBlack)
      .map((pitch) => svg("rect", { class: "black", x: MARGIN.left, y: y(pitch + 0.5), width, height: row }));
    const names = between(Math.max(low, 0), high)
      .filter((pitch) => row > LINE || !isBlack(pitch))
      .map((pitch) => svg("text", { x: 8, y: y(pitch) + 4 }, noteName(pitch)));
    this.#names.setAttribute("height", height);
    this.#names.replaceChildren(...names);
    const ticks = between(0, Math.floor(seconds)).map((second) => [
      svg("line", { class: "tick", x1: x(second), x2: x(second), y2: floor }),
      svg("text", { x: x(second) + 3, y: height - 7 }, `${second} s`),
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
      const { verdict, target_index, scored = true } = this.#draft.verdictOn(placed[index]) ?? { scored: false };
      const classes = `note ${scored ? verdict : "unscored"}${index === this.selected ? " selected" : ""}`;
      const number = target_index == null ? "" : target_index + 1; // the target's, as in the report
      const named = scored && verdict !== "hit" && `${number} ${verdict.replace("_", " ")}`.trim();
      const next = notes[index + 1];
      const isInTheWay = named && next && x(next[0]) - x(note[0]) < LETTER * named.length && Math.abs(y(next[2]) - y(note[2])) < LINE;
      const label = named && !isInTheWay ? named : number;
      return [
        box(note, Math.max(row * 0.7, 12), { class: classes, "data-index": index }),
        svg("text", { class: "label", x: x(note[0]) + 1, y: y(note[2]) - Math.max(row / 2, 7) - 3 }, label),
      ];
    });
    const [boxes, labels] = [0, 1].map((part) => sung.map((parts) => parts[part]));
    this.#playhead = svg("line", { class: "playhead", y2: floor });
    this.showPlayhead(null);
    this.picture.setAttribute("width", width);
    this.picture.setAttribute("height", height);
    const { missed } = this.#take.result;
    const target = this.#take.target.map((note, index) => {
      if (!missed.includes(index)) return box(note, row, { class: "target" });
      const judged = this.#take.shown.target_verdicts.find((each) => each.target_index === index) ?? { verdict: "missed" };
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
    this.#drag = index === null ? null : { notes: this.#draft.notes, by: {} };
    this.#draw();
    this.#on.pick();
    if (index === null) return;

    const [left, right] = this.#draft.notes[index].slice(0, 2).map(x);
    const grip = Math.min(GRIP, (right - left) / 4);
    const edge = across < left + grip ? "onset" : across > right - grip ? "offset" : null;
    const dragging = new AbortController();
    const follow = ({ clientX, clientY }) => {
      // A drag goes one way only, so that mending a pitch never nudges a time.
      const [dx, dy] = [clientX - press.clientX, press.clientY - clientY];
      const sideways = edge || Math.abs(dx) > Math.abs(dy);
      const by = sideways ? { seconds: Math.abs(dx) > 3 ? dx / perSecond : 0, edge } : { semitones: Math.round(dy / row) };
      if (this.#drag) this.#drag.by = by;
      this.#draw();
    };
    const release = ({ type }) => {
      dragging.abort();
      const by = this.#drag?.by;
      this.#drag = null;
      if (type === "pointerup" && (by?.seconds || by?.semitones)) this.#on.drag(by);
      else this.#draw();
    };
    this.picture.addEventListener("pointermove", follow, dragging);
    for (const type of ["pointerup", "pointercancel"]) this.picture.addEventListener(type, release, dragging);
  }
}

// The target with the voice over it, as a piano roll or on the staff.

import { html } from "../common/dom.js";

const [INK, SOFT, VOICE, STRIPE] = ["#1d2730", "#56626d", "#1f4e79", "#f4f2ec"];
/** Each has a sign as well as a colour. */
const VERDICTS = {
  hit: ["#17694a", "#8fd3ae", "✓"], missed: ["#a8261b", "#fff", "×"],
  sharp: ["#a8261b", "#f6b8ae", "↑"], flat: ["#a8261b", "#f6b8ae", "↓"],
  early: ["#9a4d00", "#f5c27e", "←"], late: ["#9a4d00", "#f5c27e", "→"],
};
const MARGIN = 24;
const NAMES_ROW = 30; // pixels at the foot of the roll
const FEWEST_PIXELS_A_SECOND = 70;
const LEAP = 3; // semitones between two frames, over which the line breaks
const BLACK_KEYS = [1, 3, 6, 8, 10];
const LINES_A_SEMITONE = 7 / 12 / 2;

/** A layout says where a time and a pitch lie, and where each note's sign goes. */
function rollLayout(notes, shown, { clientWidth: room, clientHeight: height }) {
  const [begin, end] = [notes[shown[0]][0], notes[shown.at(-1)][1]];
  const pitches = shown.map((index) => notes[index][2]);
  const [middle, span] = [(Math.min(...pitches) + Math.max(...pitches)) / 2, Math.max(Math.max(...pitches) - Math.min(...pitches) + 6, 12)];
  const perSecond = Math.max((room - 2 * MARGIN) / (end - begin), FEWEST_PIXELS_A_SECOND);
  const row = height / span;
  const place = (time, pitch) => [MARGIN + (time - begin) * perSecond, height / 2 - (pitch - middle) * row, 0];
  const signAt = (index) => place((notes[index][0] + notes[index][1]) / 2, notes[index][2] + 1.1);
  return { place, signAt, row, middle, span, width: Math.floor(2 * MARGIN + (end - begin) * perSecond), height };
}

function staffLayout(notes, shown, sheet) {
  const origin = sheet.getBoundingClientRect();
  const heads = shown.map((index) => {
    const note = sheet.querySelector(`#target-${index}`);
    const [head, ...lines] = [note.querySelector(".notehead"), ...note.closest(".staff").querySelectorAll(":scope > path")].map((part) => part.getBoundingClientRect());
    const [top, space] = [lines[0].top - origin.top, lines[1].top - lines[0].top];
    return { x: head.left - origin.left, y: head.top + head.height / 2 - origin.top, top, space, barEnd: lines[0].right - origin.left };
  });
  function place(time, pitch) {
    const at = Math.max(shown.findLastIndex((index) => notes[index][0] <= time), 0);
    const [head, next, [onset, offset, wanted]] = [heads[at], heads[at + 1], notes[shown[at]]];
    const [until, right] = next?.x > head.x ? [notes[shown[at + 1]][0], next.x] : [offset, head.barEnd];
    const share = Math.min(Math.max((time - onset) / (until - onset), -0.3), 1);
    return [head.x + share * (right - head.x), head.y - (pitch - wanted) * LINES_A_SEMITONE * head.space, Math.round(head.top)];
  }
  function signAt(index) {
    const { x, y, top, space } = heads[index - shown[0]];
    return [x + space / 2, Math.min(top, y) - 1.6 * space];
  }
  return { place, signAt, width: origin.width, height: origin.height };
}

export class Picture {
  #canvas = html("canvas", { "aria-hidden": "true" });
  #sheet = html("div", { class: "sheet" });
  element = html("div", { class: "picture", tabindex: -1 }, this.#sheet, this.#canvas);
  #view;
  #shown;
  #layout;
  #singing = null;
  #isLive = false;
  #lastFrame = 0;

  /** `view` is the server's, of a task. The take that is drawn stays, unless it is told to `follow` another. */
  show(view, onStaff) {
    this.#view = view;
    this.#shown = Array.from({ length: view.last - view.first + 1 }, (_, step) => view.first - 1 + step);
    this.#sheet.replaceChildren(...(onStaff ? view.staff : []).map((line) => new DOMParser().parseFromString(line, "image/svg+xml").documentElement));
    this.element.classList.toggle("on-staff", onStaff);
    this.#layout = onStaff ? staffLayout(view.notes, this.#shown, this.#sheet) : rollLayout(view.notes, this.#shown, this.element);
    this.draw();
  }

  follow(singing) {
    this.#singing = singing;
    this.#isLive = Boolean(singing);
    this.element.scrollTo(0, 0);
    const frame = (now) => {
      if (!this.#isLive || this.#singing !== singing) return;
      if (singing.hasChanged) this.draw((now - this.#lastFrame) / 1000); // leaves the processor to the hearing
      this.#lastFrame = now;
      requestAnimationFrame(frame);
    };
    requestAnimationFrame(frame);
  }

  rest() {
    this.#isLive = false;
    this.draw();
  }

  /** The canvas covers only what is in view, so a long melody costs no more than a short one. */
  draw(seconds = 1) {
    if (!this.#layout) return;
    const voice = this.#singing?.placed(seconds) ?? [];
    if (this.#isLive && voice.length) this.#keepInView(this.#layout.place(voice.at(-1)[0], this.#view.notes[this.#shown[0]][2]));
    const { clientWidth, clientHeight, scrollLeft, scrollTop } = this.element;
    const [width, height] = [clientWidth, clientHeight].map((size) => Math.round(size * devicePixelRatio));
    if (this.#canvas.width !== width || this.#canvas.height !== height) Object.assign(this.#canvas, { width, height });
    Object.assign(this.#canvas.style, { left: `${scrollLeft}px`, top: `${scrollTop}px` });
    this.#sheet.style.width = this.#layout.row ? `${this.#layout.width}px` : "";
    const pen = this.#canvas.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, -scrollLeft * devicePixelRatio, -scrollTop * devicePixelRatio);
    pen.clearRect(scrollLeft, scrollTop, clientWidth, clientHeight);
    Object.assign(pen, { textAlign: "center", textBaseline: "middle", lineJoin: "round", lineCap: "round" });
    const verdicts = this.#singing?.verdicts() ?? new Map();
    if (this.#layout.row) this.#drawRoll(pen, verdicts);
    this.#drawVoice(pen, voice);
    pen.font = "700 22px system-ui, sans-serif";
    for (const [index, verdict] of verdicts) {
      if (!this.#shown.includes(index)) continue;
      pen.fillStyle = VERDICTS[verdict][0];
      pen.fillText(VERDICTS[verdict][2], ...this.#layout.signAt(index).slice(0, 2));
    }
    const marks = [...verdicts].sort(([a], [b]) => a - b).map(([index, verdict]) => `${index + 1}:${verdict}`).join(" ");
    if (this.element.dataset.verdicts !== marks) this.element.dataset.verdicts = marks;
  }

  #keepInView([x, , lineTop]) {
    const { element } = this;
    element.scrollLeft = Math.max(x - element.clientWidth / 2, 0);
    if (lineTop - element.scrollTop > element.clientHeight / 2) element.scrollTop = lineTop - 3 * MARGIN;
  }

  #drawRoll(pen, verdicts) {
    const { place, row, middle, span, width, height } = this.#layout;
    pen.fillStyle = STRIPE;
    for (let pitch = Math.floor(middle - span / 2); pitch <= middle + span / 2; pitch++) {
      if (BLACK_KEYS.includes(pitch % 12)) pen.fillRect(0, place(0, pitch + 0.5)[1], width, row);
    }
    pen.font = "15px system-ui, sans-serif";
    for (const index of this.#shown) {
      const [onset, offset, pitch] = this.#view.notes[index];
      const [[left, top], [right]] = [place(onset, pitch + 0.5), place(offset, pitch)];
      const [strokeStyle, fillStyle] = VERDICTS[verdicts.get(index)] ?? [SOFT, "#fff"];
      Object.assign(pen, { strokeStyle, fillStyle, lineWidth: 1.5 }).beginPath();
      pen.roundRect(left + 1, top, right - left - 2, row, 5);
      pen.fill();
      pen.stroke();
      pen.fillStyle = INK;
      pen.fillText(this.#view.names[index], (left + right) / 2, height - NAMES_ROW / 2, right - left + 6);
    }
  }

  #drawVoice(pen, voice) {
    Object.assign(pen, { strokeStyle: VOICE, fillStyle: VOICE, lineWidth: 3 }).beginPath();
    let last = null;
    for (const [time, pitch] of voice) {
      const point = pitch && [...this.#layout.place(time, pitch), pitch];
      const isJoined = point && last && point[2] === last[2] && Math.abs(pitch - last[3]) < LEAP;
      if (point) pen[isJoined ? "lineTo" : "moveTo"](point[0], point[1]);
      last = point;
    }
    pen.stroke();
    if (!last || !this.#isLive) return;
    pen.beginPath();
    pen.arc(last[0], last[1], 6, 0, 2 * Math.PI);
    pen.fill();
  }
}

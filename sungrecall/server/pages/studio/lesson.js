// The lesson: choosing what is to be sung, singing it, and hearing it again.

import { html, present } from "../common/dom.js";
import { offerToAdd } from "./melodies.js";
import { singTake } from "./microphone.js";
import { button, field, say, saying, select } from "./parts.js";
import { Picture } from "./picture.js";
import { modelOf, play, stopPlaying, takeOf } from "./player.js";
import { call } from "./server.js";
import { Singing } from "./singing.js";
import { choose, chooseTask, chosen, text, WHOLE } from "./state.js";

const TEMPOS = [40, 50, 60, 70, 80, 90, 100, 110, 120, 135, 150];
const FURTHEST = 24; // semitones
const BEATS = 4;
const CUES = { melody: "listen", start_note: "start_note", go: "sing" };

export const titleOf = ({ name, title, is_own }) => (is_own ? title : text(`melody_${name.replaceAll("-", "_")}`));

export async function lessonView(signal) {
  const melodies = await call("GET", "melodies");
  if (!melodies.some(({ name }) => name === chosen.task.melody)) chooseTask({ melody: "twinkle", ...WHOLE });
  const picture = new Picture();
  const [choices, actions, outcome] = [html("fieldset", { class: "row choices" }), html("div", { class: "row actions" }), html("div", { class: "outcome", role: "status" })];
  const level = html("meter", { "aria-hidden": "true", hidden: true });
  let view;
  let asked = 0; // only the newest view that was asked for is shown
  let last = null; // the outcome of the take that is drawn
  let singingNow = null; // ends it
  let keys = {};

  async function load() {
    const mine = ++asked;
    const fetched = await call("POST", "task", chosen.task, { width: Math.max(picture.element.clientWidth, 200) });
    if (mine !== asked || signal.aborted) return;
    view = fetched;
    picture.show(view, chosen.picture === "staff" || chosen.task.way === "sight");
    refresh();
  }

  function change(changes) {
    chooseTask(changes);
    stopPlaying();
    last = null;
    picture.follow(null);
    outcome.replaceChildren();
    return load();
  }

  function drawChoices() {
    const { task } = chosen;
    const notes = view.names.map((name, index) => [index + 1, `${index + 1} · ${name}`]);
    const signed = (semitones) => `${semitones > 0 ? "+" : ""}${semitones}`.replace("-", "−");
    const shifts = Array.from({ length: 2 * FURTHEST + 1 }, (_, step) => FURTHEST - step).map((by) => [by, by ? signed(by) : text("as_written")]);
    const fitted = task.transpose === null ? `${text("to_fit")} (${signed(view.transpose)})` : text("to_fit");
    const current = melodies.find(({ name }) => name === task.melody);
    const redraw = (kind) => {
      choose({ picture: kind });
      return load();
    };
    choices.replaceChildren(
      field(text("melody"), select("melody", melodies.map((each) => [each.name, titleOf(each)]), task.melody, (melody) => change({ melody, ...WHOLE }))),
      button(text("add_melody"), () => offerToAdd(current), { id: "add-melody" }),
      field(text("from_note"), select("first", notes, view.first, (first) => change({ first: +first, last: Math.max(first, view.last) }))),
      field(text("to_note"), select("last", notes, view.last, (until) => change({ last: +until, first: Math.min(until, view.first) }))),
      field(text("key", { note: view.starts_on }), select("key", [["", fitted], ...shifts], task.transpose ?? "", (by) => change({ transpose: by ? +by : null }))),
      field(text("tempo", { bpm: view.bpm }), select("tempo", TEMPOS.map((each) => [each, `${each}%`]), task.tempo, (tempo) => change({ tempo: +tempo }))),
      field(text("way"), select("way", ["back", "along", "sight"].map((way) => [way, text(`way_${way}`)]), task.way, (way) => change({ way }))),
      ...(task.way === "sight" ? [] : [field(text("picture"), select("picture", ["roll", "staff"].map((kind) => [kind, text(kind)]), chosen.picture, redraw))]),
    );
  }

  function refresh() {
    const focused = document.activeElement.id;
    const inThisKey = { ...chosen.task, transpose: view.transpose };
    const { passage } = last ?? {};
    const ofPassage = passage && { ...inThisKey, first: passage.first, last: passage.last };
    const isPart = view.first > 1 || view.last < view.notes.length;
    const keyed = (key, label, action, attributes) =>
      button([label, html("kbd", { "aria-hidden": "true" }, key === " " ? text("key_space") : key.toUpperCase())], action, { id: `key-${key.trim()}`, "aria-keyshortcuts": key.trim() || "Space", ...attributes });
    const offered = singingNow
      ? { " ": [text("finished_singing"), () => singingNow.abort(), { class: "primary" }] }
      : {
          " ": [text(last ? "try_again" : "begin"), sing, { class: "primary" }],
          m: [text("hear_model"), ({ currentTarget }) => play(currentTarget, [modelOf(inThisKey)])],
          t: last && [text("hear_take"), ({ currentTarget }) => play(currentTarget, [takeOf(last.take)])],
          l: passage && [text("loop", passage), ({ currentTarget }) => play(currentTarget, [modelOf(ofPassage), takeOf(last.take, passage.seconds)], true)],
          p: passage && [text("practise", passage), () => change(ofPassage)],
          w: isPart && [text("whole_melody"), () => change({ first: null, last: null })],
        };
    keys = Object.fromEntries(Object.entries(offered).filter(([, parts]) => parts).map(([key, parts]) => [key, keyed(key, ...parts)]));
    drawChoices();
    choices.disabled = Boolean(singingNow);
    level.hidden = !singingNow;
    actions.replaceChildren(...Object.values(keys), level);
    document.getElementById(focused)?.focus();
  }

  function prompt(words, isToSing) {
    outcome.replaceChildren(html("h2", { class: "prompt" }, words));
    picture.element.classList.toggle("to-sing", Boolean(isToSing));
  }

  async function sing() {
    stopPlaying();
    const singing = new Singing(view, chosen.task.way === "along");
    const hear = (event) => {
      singing.hear(event);
      if (event.event === "level") level.value = Math.sqrt(event.peak);
      else if (event.part === "beat") prompt(`${text("count_in")}: ${BEATS - event.number + 1}`);
      else if (event.part in CUES) prompt(text(CUES[event.part]), event.part === "go");
      else if (event.phase === "sing" && chosen.task.way === "back") prompt(text("sing"), true);
    };
    singingNow = new AbortController();
    last = null;
    prompt(text("wait"));
    picture.follow(singing);
    refresh();
    const ended = await singTake(hear, singingNow.signal, signal).catch((error) => ({ detail: error.message }));
    singingNow = null;
    if (signal.aborted) return;
    prompt("");
    picture.rest();
    if (ended.take) {
      last = ended;
      const { title, encouragement, body } = ended.feedback;
      outcome.replaceChildren(...present([html("h2", {}, title), encouragement && html("p", {}, encouragement), body.split("\n\n").map((line) => html("p", {}, line))]));
    } else if (ended.problem || ended.detail) say(ended.detail ?? text(ended.problem));
    refresh();
  }

  addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("input, select") || document.querySelector("dialog");
    const pressesAnother = event.key === " " && event.target.matches("button") && !actions.contains(event.target);
    const control = keys[event.key.toLowerCase()];
    if (!control || isTyping || pressesAnother || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (!event.repeat) control.click();
  }, { signal });
  addEventListener("keyup", (event) => event.key === " " && actions.contains(event.target) && event.preventDefault(), { signal }); // Firefox would press it too
  picture.element.addEventListener("scroll", () => singingNow || picture.draw());
  let width = 0;
  const resized = new ResizeObserver(() => {
    const isNew = width !== picture.element.offsetWidth;
    width = picture.element.offsetWidth;
    if (isNew && !signal.aborted) saying(load)();
  });
  resized.observe(picture.element);
  return [choices, picture.element, actions, outcome];
}

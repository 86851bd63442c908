// A pupil's page: their range, their progress on each melody, and what keeps going wrong. It prints for a parent.

import { html, svg } from "../common/dom.js";
import { titleOf } from "./lesson.js";
import { useMelody } from "./melodies.js";
import { button, field, openDialog, select, showAgain } from "./parts.js";
import { play, takeOf } from "./player.js";
import { call, request } from "./server.js";
import { choose, chosen, text, words } from "./state.js";

const VOICES = { child: [60, 74], soprano: [60, 79], alto: [55, 74], tenor: [48, 67], baritone: [45, 64], bass: [41, 60] }; // comfortable, in MIDI pitch
const CHART = { width: 300, height: 70, inset: 6 };

const day = (time) => new Date(time).toLocaleDateString(chosen.language, { dateStyle: "medium" });
const troubleName = (kind) => text(`trouble_${kind}`);

function rangeFields({ range }) {
  const save = async (ends) => {
    await request("PUT", `pupils/${chosen.pupil}/range`, { ends });
    showAgain();
  };
  const voice = Object.keys(VOICES).find((name) => `${VOICES[name]}` === `${range}`) ?? (range ? "own" : "");
  const voices = [["", "–"], ...Object.keys(VOICES).map((name) => [name, text(`voice_${name}`)]), ...(voice === "own" ? [["own", text("voice_own")]] : [])];
  const pitches = Object.entries(words.pitches).reverse();
  return html("div", { class: "row unprinted" },
    field(text("voice"), select("voice", voices, voice, (name) => save(VOICES[name] ?? null))),
    range && field(text("lowest"), select("low", pitches, range[0], (low) => save([+low, range[1]]))),
    range && field(text("highest"), select("high", pitches, range[1], (high) => save([range[0], +high]))),
  );
}

function chart(takes) {
  const { width, height, inset } = CHART;
  const y = (score) => inset + (1 - score / 100) * (height - 2 * inset);
  const points = takes.map(({ score }, place) => [inset + (place * (width - 2 * inset)) / Math.max(takes.length - 1, 1), y(score)]);
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, class: "chart", role: "img", "aria-label": takes.map(({ score }) => score).join(", ") },
    [0, 50, 100].map((score) => svg("line", { x2: width, y1: y(score), y2: y(score) })),
    svg("polyline", { points: points.join(" ") }),
    points.map(([cx, cy]) => svg("circle", { cx, cy, r: 3.5 })),
  );
}

function progress({ melody, title, is_there, passage, takes }) {
  const [first, last] = passage ?? [null, null];
  const name = titleOf({ name: melody, title, is_own: title === melody });
  const scores = takes.map(({ score }) => score);
  const row = (take) =>
    html("li", {}, `${day(take.started)} · ${text(`way_${take.way}`)} · ${take.score} `, button(text("play"), ({ currentTarget }) => play(currentTarget, [takeOf(take.id)]), { class: "plain" }));
  return html("section", { class: "card" },
    html("h3", {}, name, passage && ` · ${text("passage", { first, last })}`),
    chart(takes),
    html("p", {}, text("progress", { first: scores[0], latest: scores.at(-1), best: Math.max(...scores) })),
    html("p", { class: "soft" }, text("takes_until", { count: takes.length, day: day(takes.at(-1).started) })),
    html("details", { class: "unprinted" }, html("summary", {}, text("every_take")), html("ol", {}, takes.map(row))),
    is_there && button(text("sing_this"), () => useMelody(melody, { first, last }), { class: "unprinted" }),
  );
}

function trouble({ kind, wrong, tried, exercise }) {
  const begin = async () => {
    const { name } = await call("POST", "melodies/typed", { name: troubleName(kind), notes: exercise }, { custom: "letters" });
    useMelody(name, { transpose: 0, way: "back" });
  };
  return html("section", { class: "card" },
    html("h3", {}, troubleName(kind)),
    html("p", {}, text(["flat", "sharp"].includes(kind) ? "of_the_wrong" : "went_wrong", { wrong, tried })),
    button(text("exercise"), begin, { class: "unprinted" }),
  );
}

function offerToDelete({ name }) {
  const forGood = async () => {
    await request("DELETE", `pupils/${chosen.pupil}`);
    choose({ pupil: null });
    location.hash = "";
  };
  const confirm = button(text("delete_for_good"), forGood, { disabled: true });
  const oninput = ({ target }) => (confirm.disabled = target.value.trim().toLowerCase() !== name.toLowerCase());
  openDialog(text("delete_pupil", { name }), field(text("delete_text"), html("input", { oninput, autocomplete: "off" })), confirm);
}

export async function pupilView() {
  const pupil = await call("GET", `pupils/${chosen.pupil}`);
  const cards = (items, card, whenEmpty) => (items.length ? html("div", { class: "cards" }, items.map(card)) : html("p", { class: "soft" }, text(whenEmpty)));
  return [
    html("div", { class: "row spread" },
      html("div", {}, html("h1", {}, pupil.name), html("p", { class: "soft" }, day(Date.now()))),
      button(text("print"), () => print(), { class: "unprinted" }),
    ),
    rangeFields(pupil),
    html("h2", {}, text("to_work_on")),
    cards(pupil.troubles, trouble, "no_troubles"),
    html("h2", {}, text("progress_title")),
    html("p", { class: "soft" }, text("score_meaning")),
    cards(pupil.melodies, progress, "no_takes"),
    html("div", {}, button(text("delete_pupil", pupil), () => offerToDelete(pupil), { class: "plain unprinted" })),
  ];
}

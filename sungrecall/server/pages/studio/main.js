// The bar at the top, and which view is shown: a first pupil's name, the lesson, or the pupil's page.

import { html, present } from "../common/dom.js";
import { lessonView } from "./lesson.js";
import { addFile } from "./melodies.js";
import { button, field, form, openDialog, saying, select, showAgain } from "./parts.js";
import { stopPlaying } from "./player.js";
import { pupilView } from "./pupil.js";
import { call } from "./server.js";
import { choose, chooseLanguage, chooseTask, chosen, text, words } from "./state.js";

const CUSTOMS = ["letters", "german", "fixed_do", "movable_do", "numbers"];
const [bar, view] = ["bar", "view"].map((id) => document.getElementById(id));
let showing = new AbortController();

function choosePupil(pupil) {
  choose({ pupil });
  chooseTask({ transpose: null });
  showAgain();
}

const newPupil = () =>
  form(async ({ name }) => choosePupil((await call("POST", "pupils", { name })).id),
    field(text("pupil_name"), html("input", { id: "pupil-name", name: "name", required: true, maxlength: 64, autocomplete: "off" })),
    html("button", { class: "primary" }, text("add_pupil")),
  );

function drawBar(pupils, onPupilsPage) {
  const andShow = (action) => (value) => {
    action(value);
    showAgain();
  };
  const labelled = (control, name) => Object.assign(control, { ariaLabel: text(name), title: text(name) });
  const tab = (href, name, isHere) => html("a", { href, "aria-current": isHere && "page" }, text(name));
  bar.replaceChildren(...present([
    html("b", {}, "sungrecall"),
    pupils.length > 0 && [
      labelled(select("who", pupils.map(({ id, name }) => [id, name]), chosen.pupil, (id) => choosePupil(+id)), "pupil"),
      button(text("add_pupil"), () => openDialog(text("add_pupil"), newPupil())),
    ],
    html("nav", {}, pupils.length > 0 && [tab("#", "lesson", !onPupilsPage), tab("#pupil", "progress_title", onPupilsPage)]),
    labelled(select("custom", CUSTOMS.map((name) => [name, text(`names_${name}`)]), chosen.custom, andShow((custom) => choose({ custom }))), "note_names"),
    labelled(select("language", Object.entries(words.languages), chosen.language, andShow(chooseLanguage)), "language"),
  ]));
}

async function route() {
  showing.abort();
  const { signal } = (showing = new AbortController());
  stopPlaying();
  if (location.hash.startsWith("#key=")) {
    choose({ key: location.hash.slice("#key=".length) });
    history.replaceState(null, "", "/");
  }
  Object.assign(words, await call("GET", "words"));
  document.documentElement.lang = chosen.language;
  const pupils = await call("GET", "pupils");
  if (!pupils.some(({ id }) => id === chosen.pupil)) choose({ pupil: pupils[0]?.id ?? null });
  const onPupilsPage = location.hash === "#pupil";
  const welcome = () => [html("h1", {}, text("first_pupil")), newPupil()];
  const content = await (pupils.length ? (onPupilsPage ? pupilView : lessonView) : welcome)(signal);
  if (signal.aborted) return;
  const focused = document.activeElement.id;
  drawBar(pupils, onPupilsPage);
  view.replaceChildren(...present([content, html("p", { class: "soft translated" }, text("translated"))]));
  (document.getElementById(focused) ?? document.getElementById("pupil-name"))?.focus();
}

addEventListener("hashchange", saying(route));
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", saying((event) => {
  event.preventDefault();
  const [file] = event.dataTransfer.files;
  return file && addFile(file);
}));
saying(route)();

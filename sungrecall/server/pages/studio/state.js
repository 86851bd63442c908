// What the teacher has chosen, which this browser remembers, and the words that they are spoken to in.

import { filled } from "../common/wording.js";

const STORE = "sungrecall-studio";
const USUAL_NAMES = { de: "german", es: "fixed_do", fr: "fixed_do", ja: "fixed_do", zh: "numbers", en: "letters" };

function remembered() {
  try {
    return JSON.parse(localStorage.getItem(STORE));
  } catch {
    return null; // storage is blocked, so the choices last as long as the page
  }
}

const language = navigator.languages.map((tag) => tag.split("-")[0]).find((code) => code in USUAL_NAMES) ?? "en";
export const WHOLE = { first: null, last: null, transpose: null };
export const chosen = {
  ...{ key: "", language, custom: USUAL_NAMES[language], pupil: null, picture: "roll" },
  task: { melody: "twinkle", way: "back", tempo: 100, ...WHOLE },
  ...remembered(),
};

export function choose(changes) {
  Object.assign(chosen, changes);
  try {
    localStorage.setItem(STORE, JSON.stringify(chosen));
  } catch {
    // as above
  }
}

export const chooseTask = (changes) => choose({ task: { ...chosen.task, ...changes } });
export const chooseLanguage = (code) => choose({ language: code, custom: USUAL_NAMES[code] });

/** `texts`, `pitches` and `languages`, as the server gives them. */
export const words = { texts: { not_answering: "The studio is not answering. Start it again with sungrecall studio." } };
export const text = (name, blanks) => filled(words.texts[name] ?? words.texts.fault, blanks);

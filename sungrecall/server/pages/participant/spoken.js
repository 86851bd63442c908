// The experimenter's spoken instructions. They belong to one screen, and end with it.

import { html } from "../common/dom.js";
import { icon } from "./icons.js";
import { text } from "./texts.js";

const voice = new Audio();
let recordings = {};

export function useSpokenTexts(addresses) {
  recordings = addresses;
}

export const spokenText = (name) => recordings[name];

export const hush = () => voice.pause();

export const whileSpeaking = (act) => voice.addEventListener("timeupdate", act);

/** Adds a button to the screen that has just been shown. A browser may refuse to play before anything is pressed. */
export function speak(address, atOnce = true) {
  if (!address) return;
  const play = () => {
    voice.src = address;
    voice.play().catch(() => {});
  };
  document.getElementById("screen").append(html("button", { type: "button", class: "spoken", onclick: play }, icon("speaker"), text("hear_again")));
  if (atOnce) play();
}

import { filled } from "../common/wording.js";

let texts = {};

export function useTexts(replacements) {
  texts = replacements;
}

export const text = (name, blanks = {}) => filled(texts[name], blanks);

export const problemText = (code) => text(code in texts ? code : "fault");

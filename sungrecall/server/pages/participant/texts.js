let texts = {};

export function useTexts(replacements) {
  texts = replacements;
}

export const text = (name, blanks = {}) => texts[name].replace(/\{(\w+)\}/g, (all, word) => blanks[word] ?? all);

export const problemText = (code) => text(code in texts ? code : "fault");

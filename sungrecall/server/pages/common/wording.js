// Fills in a text, as study/texts.py does: {count} is a value, and {count|note|notes} the form of a word that suits it.

const CATEGORIES = ["zero", "one", "two", "few", "many", "other"];

function formFor(count, forms) {
  const rules = new Intl.PluralRules(Intl.PluralRules.supportedLocalesOf(wellFormed(document.documentElement.lang))[0] ?? "en");
  const own = CATEGORIES.filter((category) => rules.resolvedOptions().pluralCategories.includes(category));
  return forms[own.indexOf(rules.select(Number(count)))] ?? forms.at(-1);
}

const wellFormed = (language) => language.split("-")[0] || "en";

export const filled = (text, blanks = {}) =>
  text.replace(/\{(\w+)((?:\|[^{}|]*)*)\}/g, (all, word, forms) => {
    if (blanks[word] == null) return all;
    return forms ? formFor(blanks[word], forms.split("|").slice(1)) : blanks[word];
  });

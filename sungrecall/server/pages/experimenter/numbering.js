// Notes go by the number of their target note, as in the report. A sung note that has none goes by where it lies.

/** `verdicts` has one for each sung note. */
export function noteName(verdicts, index) {
  const own = verdicts[index]?.target_index;
  if (own != null) return `note ${own + 1}`;
  const before = verdicts.slice(0, index).findLast((verdict) => verdict?.target_index != null);
  return before ? `the note after note ${before.target_index + 1}` : "the note at the start";
}

export const capitalised = (words) => words[0].toUpperCase() + words.slice(1);

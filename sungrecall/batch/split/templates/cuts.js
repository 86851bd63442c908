// The cuts, and what they come to. `trials` and `labels` follow cuts.py and labels.py.

const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

/** In order of time. What is unplaced stands alone, with no number. */
function trials(cuts) {
  const found = [];
  let last = null;
  for (const cut of cuts) {
    if (cut.role === "unplaced") found.push({ cuts: [cut] });
    else if (last?.target === cut.target && (cut.role === "answer" || last.cuts.at(-1).role === "model")) last.cuts.push(cut);
    else found.push((last = { number: (last?.number ?? 0) + 1, target: cut.target, cuts: [cut] }));
  }
  return found;
}

function labels(cuts) {
  let current = "";
  const lines = cuts.map(({ start, end, role, target, doubt }) => {
    const isNamed = role === "model" || (role === "answer" && target !== current);
    if (role !== "unplaced") current = target;
    return `${start.toFixed(6)}\t${end.toFixed(6)}\t${role}${isNamed ? `: ${target}` : ""}${doubt ? ` ? ${doubt}` : ""}\n`;
  });
  return lines.join("");
}

/** The stretch around a time that no other cut lies in. */
function room(cuts, own, time) {
  const others = cuts.filter((cut) => cut !== own);
  const before = others.findLast((cut) => cut.start < time);
  return [before?.end ?? 0, others.find((cut) => cut.start >= time)?.start ?? session.seconds];
}

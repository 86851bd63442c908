// Choosing, hearing and changing cuts.

const AROUND = 7; // seconds shown on each side of the chosen cut
const SHORTEST = 0.1;
const FADE = 0.01;
const GRIP_PIXELS = 10;
const part = (id) => document.getElementById(id);
const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};
const audio = document.querySelector("audio");
const history = [];
let { cuts } = session;
let saved = labels(cuts);
let chosen = null;
let view = [0, Math.min(4 * AROUND, session.seconds)];
let playsUntil = 0;

const isDoubtful = (trial) => trial.cuts.some((cut) => cut.doubt);
const doubtfulFirst = () => trials(cuts).sort((one, other) => isDoubtful(other) - isDoubtful(one));
const trialOf = (cut) => trials(cuts).find((trial) => trial.cuts.includes(cut));
const lookAt = (start, end) => (view = [Math.max(start - AROUND, 0), Math.min(end + AROUND, session.seconds)]);

function draw() {
  const playhead = audio.paused ? null : audio.currentTime;
  drawWave(part("whole"), [0, session.seconds], cuts, chosen, playhead);
  drawWave(part("near"), view, cuts, chosen, playhead);
}

function row(trial) {
  const chips = trial.cuts.map((cut) =>
    make("button", { style: `background: ${COLOURS[cut.role]}`, ariaCurrent: cut === chosen, onclick: () => choose(cut, true) }, cut.role),
  );
  const doubts = trial.cuts.map((cut) => cut.doubt).join(" ");
  const cells = [[trial.number ?? "–"], [clock(trial.cuts[0].start)], [trial.target ?? "Not placed"], chips, [doubts]];
  return make("tr", { className: isDoubtful(trial) ? "doubtful" : "" }, ...cells.map((cell) => make("td", {}, ...cell)));
}

function refresh() {
  const all = doubtfulFirst();
  const count = (test) => all.filter(test).length;
  const unheard = Object.keys(session.targets).filter((name) => !count((trial) => trial.target === name));
  part("tally").textContent =
    `Trials: ${count((trial) => trial.number)}. Doubtful: ${count((trial) => trial.number && isDoubtful(trial))}. ` +
    `Not placed: ${count((trial) => !trial.number)}. ` +
    (unheard.length ? `Targets not found: ${unheard.slice(0, 12).join(", ")}${unheard.length > 12 ? ` and ${unheard.length - 12} more` : ""}.` : "");
  part("trials").replaceChildren(...all.map(row));
  for (const name of ["role", "target"]) part(name).value = chosen?.[name] ?? "";
  for (const name of ["start", "end"]) part(name).value = chosen?.[name].toFixed(2) ?? "";
  for (const tool of document.querySelectorAll(".tools :is(button, select, input)")) tool.disabled = !chosen;
  part("target").disabled = part("hear").disabled = !chosen?.target;
  part("undo").disabled = !history.length;
  draw();
}

function choose(cut, plays) {
  chosen = cut ?? null;
  if (chosen) lookAt(chosen.start, chosen.end);
  refresh();
  if (chosen && plays) play();
  else audio.pause();
}

function play({ start, end } = chosen) {
  audio.currentTime = start;
  playsUntil = end;
  audio.play().catch(() => {}); // another cut was chosen first. A missing file has a message of its own
}

function follow() {
  if (audio.currentTime >= playsUntil) audio.pause();
  part("play").textContent = audio.paused ? "Play" : "Stop";
  draw();
  if (!audio.paused) requestAnimationFrame(follow);
}

let speaker;
function hearTarget() {
  speaker?.close();
  speaker = new AudioContext();
  for (const [onset, offset, pitch] of session.targets[chosen.target]) {
    const tone = new OscillatorNode(speaker, { type: "triangle", frequency: 440 * 2 ** ((pitch - 69) / 12) });
    const level = new GainNode(speaker, { gain: 0 });
    level.gain.setTargetAtTime(0.25, onset, FADE).setTargetAtTime(0, Math.max(offset - 5 * FADE, onset), FADE);
    tone.connect(level).connect(speaker.destination);
    tone.start(onset);
    tone.stop(offset);
  }
}

function change(edit) {
  history.push([structuredClone(cuts), cuts.indexOf(chosen)]);
  edit();
  cuts.sort((one, other) => one.start - other.start);
  refresh();
}

function moveEdge(edge, time) {
  const [earliest, latest] = room(cuts, chosen, chosen.start);
  const [low, high] = edge === "start" ? [earliest, chosen.end - SHORTEST] : [chosen.start + SHORTEST, latest];
  if (Number.isFinite(time)) chosen[edge] = Math.min(Math.max(time, low), high);
}

const targetBefore = (time) => cuts.findLast((cut) => cut.start < time && cut.target)?.target ?? Object.keys(session.targets)[0];

/** The whole trial is settled, and the next doubtful one is chosen. */
function accept() {
  change(() => trialOf(chosen).cuts.forEach((cut) => (cut.doubt = "")));
  choose(cuts.find((cut) => cut.doubt) ?? chosen, cuts.some((cut) => cut.doubt));
}

function step(by) {
  const order = doubtfulFirst().flatMap((trial) => trial.cuts);
  choose(order[order.indexOf(chosen) + by] ?? chosen, true);
  document.querySelector('[aria-current="true"]')?.closest("tr").scrollIntoView({ block: "nearest" });
}

const timeAt = ({ currentTarget, offsetX }, [from, to]) => from + ((to - from) * offsetX) / currentTarget.clientWidth;

part("near").onpointerdown = (press) => {
  const [canvas, time] = [part("near"), timeAt(press, view)];
  const grip = (GRIP_PIXELS * (view[1] - view[0])) / canvas.clientWidth;
  let edge = chosen && ["start", "end"].find((name) => Math.abs(chosen[name] - time) < grip);
  const under = cuts.find((cut) => cut.start <= time && time <= cut.end);
  if (!edge && under) {
    chosen = under;
    return refresh();
  }
  const [earliest, latest] = room(cuts, null, time);
  if (edge) change(() => {});
  canvas.setPointerCapture(press.pointerId);
  canvas.onpointermove = (move) => {
    const now = timeAt(move, view);
    if (!edge && Math.abs(now - time) > grip && latest - earliest > 2 * SHORTEST) {
      const start = Math.max(earliest, Math.min(time, latest - SHORTEST));
      edge = now > time ? "end" : "start";
      change(() => cuts.push((chosen = { start, end: start + SHORTEST, role: "answer", target: targetBefore(time), doubt: "" })));
    }
    if (edge) moveEdge(edge, now);
    draw();
  };
  canvas.onlostpointercapture = () => {
    canvas.onpointermove = null;
    if (!edge) play({ start: time, end: view[1] });
    refresh();
  };
};
part("whole").onclick = (click) => {
  const time = timeAt(click, [0, session.seconds]);
  chosen = cuts.find((cut) => cut.start <= time && time <= cut.end) ?? null;
  lookAt(time - AROUND, time + AROUND);
  refresh();
};
part("target").append(...Object.keys(session.targets).map((name) => new Option(name, name)));
part("target").onchange = ({ target: { value } }) => change(() => trialOf(chosen).cuts.forEach((cut) => (cut.target = value)));
part("role").onchange = ({ target: { value: role } }) => {
  const target = { unplaced: "", answer: targetBefore(chosen.start), model: chosen.target || targetBefore(chosen.start) }[role];
  change(() => Object.assign(chosen, { role, target, doubt: "" }));
};
for (const edge of ["start", "end"]) part(edge).onchange = ({ target }) => change(() => moveEdge(edge, target.valueAsNumber));
part("play").onclick = () => (audio.paused ? play() : audio.pause());
part("hear").onclick = hearTarget;
part("accept").onclick = accept;
part("remove").onclick = () =>
  change(() => {
    cuts = cuts.filter((cut) => cut !== chosen);
    chosen = null;
  });
part("undo").onclick = () => {
  const [earlier, place] = history.pop();
  cuts = earlier;
  choose(cuts[place], false);
};
part("save").onclick = () => {
  saved = labels(cuts);
  const download = `${session.name}.txt`;
  make("a", { download, href: URL.createObjectURL(new Blob([saved], { type: "text/plain" })) }).click();
  part("message").textContent = `Put ${download} from your downloads in the place of the one beside this page, and run the same split again.`;
};
addEventListener("keydown", (event) => {
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const onTool = event.target.matches("header button, .tools button");
  const keys = { ArrowDown: () => step(1), ArrowUp: () => step(-1) };
  if (chosen && !onTool) Object.assign(keys, { " ": part("play").onclick, Enter: accept });
  if (keys[event.key]) event.preventDefault();
  keys[event.key]?.();
});
addEventListener("beforeunload", (event) => labels(cuts) !== saved && event.preventDefault());
addEventListener("resize", draw);
audio.onplay = follow;
audio.onerror = () => (part("message").textContent = `Nothing can be played: keep ${session.name}.listen.wav beside this page.`);
choose(cuts.find((cut) => cut.doubt) ?? cuts[0], false);

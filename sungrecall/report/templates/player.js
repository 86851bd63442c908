const take = JSON.parse(document.getElementById("playback").textContent);
const recording = document.getElementById("recording");
const rolls = [...document.querySelectorAll(".roll")];
const shownRoll = () => rolls.find((roll) => roll.offsetParent) ?? rolls[0];
const buttons = [...document.querySelectorAll("[data-play]")];
const playHere = document.getElementById("play-here");
const LOOK_AHEAD = 2;
const LEAD_IN = 0.5; // seconds of the recording that are played before the roll begins

// The target plays on its own clock and the roll is on the singer's, so a time is carried over within its note.
const carry = (from, to) => (time) => {
  const index = Math.max(0, from.findLastIndex(([onset]) => onset <= time));
  const [[onset, offset], [start, end]] = [from[index], to[index]];
  return start + ((time - onset) * (end - start)) / (offset - onset || 1);
};
const [targetToRoll, rollToTarget] = [carry(take.target, take.placed), carry(take.placed, take.target)];
const same = (time) => time;
const SOURCES = {
  recording: { voice: true, notes: [], toRoll: same, fromRoll: same },
  target: { voice: false, notes: take.target, toRoll: targetToRoll, fromRoll: rollToTarget },
  together: { voice: !!recording, notes: recording ? take.placed : [...take.placed, ...take.sung], toRoll: same, fromRoll: same },
  sung: { voice: false, notes: take.sung, toRoll: same, fromRoll: same },
};

let context;
let chosenSource = buttons[0].dataset.play;
let playing = null;
let cursorLine = null;

function tone(output, start, end, pitch) {
  const wave = context.createPeriodicWave([0, 0, 0, 0, 0, 0], [0, 1, 0.5, 0.3, 0.15, 0.08]);
  const oscillator = new OscillatorNode(context, { periodicWave: wave, frequency: 440 * 2 ** ((pitch - 69) / 12) });
  const envelope = new GainNode(context, { gain: 0 });
  envelope.gain.setTargetAtTime(0.22, start, 0.006);
  envelope.gain.setTargetAtTime(0, Math.max(start + 0.02, end - 0.04), 0.012);
  oscillator.connect(envelope).connect(output);
  oscillator.start(start);
  oscillator.stop(end + 0.1);
}

async function play(name, rollTime) {
  stop();
  chosenSource = name;
  const source = SOURCES[name];
  const notes = source.notes.toSorted((a, b) => a[0] - b[0]);
  let from = rollTime === undefined ? notes[0]?.[0] : source.fromRoll(rollTime);
  if (source.voice) from = Math.max(0, rollTime ?? rolls[0].firstElementChild.dataset.start - LEAD_IN);
  context ??= new AudioContext();
  const output = new GainNode(context);
  output.connect(context.destination);
  const mine = (playing = { output });
  showPlaying(name);
  if (source.voice) {
    recording.currentTime = from;
    await recording.play().catch(() => playing === mine && stop());
  }
  if (notes.length) await context.resume();
  if (playing !== mine) return;

  const origin = context.currentTime - from;
  const now = () => (source.voice ? recording.currentTime : context.currentTime - origin);
  const waiting = notes.filter((note) => note[1] > from);
  const last = Math.max(...notes.map((note) => note[1]));
  const advance = () => {
    const time = now();
    if (source.voice ? recording.ended : time > last + 0.1) return stop();
    // A recording's clock stands still for a moment as it starts, so tones wait until it runs.
    while (waiting.length && waiting[0][0] < time + LOOK_AHEAD && (!source.voice || time > from + 0.03)) {
      const [onset, offset, pitch] = waiting.shift();
      const shift = context.currentTime - time;
      tone(output, Math.max(onset, time) + shift, Math.max(offset, time) + shift, pitch);
    }
    show(source.toRoll(time), name);
  };
  mine.timer = setInterval(advance, 16);
}

function stop() {
  if (!playing) return;
  clearInterval(playing.timer);
  playing.output.disconnect();
  playing = null;
  recording?.pause();
  showPlaying(null);
  cursorLine?.classList.remove("playing");
  cursorLine = null;
  mark("sounding", []);
}

function showPlaying(name) {
  buttons.forEach((button) => button.setAttribute("aria-pressed", button.dataset.play === name));
  playHere.setAttribute("aria-pressed", !!name);
  playHere.textContent = name ? "Stop" : "From here";
}

function show(time, name) {
  moveCursor(time);
  const at = (notes) => notes.findIndex(([onset, offset]) => onset <= time && time < offset);
  const [wanted, sung] = [at(take.placed), at(take.sung)];
  mark("sounding", [
    wanted >= 0 && ["target", "together"].includes(name) && `target-${take.firstTarget + wanted}`,
    name !== "target" && `sung-${sung}`,
  ]);
}

/** Lines overlap a little, so the cursor stays on one until it ends. The page follows unless the reader has left it. */
function moveCursor(time) {
  const lines = [...shownRoll().children];
  const line = lines.find((each) => time < each.dataset.end) ?? lines.at(-1);
  if (line !== cursorLine) {
    const left = cursorLine?.getBoundingClientRect();
    if (left && left.bottom > 0 && left.top < innerHeight) line.scrollIntoView({ block: "nearest", behavior: "smooth" });
    cursorLine?.classList.remove("playing");
    (cursorLine = line).classList.add("playing");
  }
  const { start, scale, left } = line.dataset;
  for (const end of ["x1", "x2"]) line.querySelector(".cursor").setAttribute(end, +left + Math.max(0, time - start) * scale);
}

function timeAt(line, event) {
  const { x } = new DOMPoint(event.clientX, event.clientY).matrixTransform(line.getScreenCTM().inverse());
  return +line.dataset.start + Math.max(0, x - line.dataset.left) / line.dataset.scale;
}

/** Gives a class to the sheet music's notes of these names, and takes it from the others. */
function mark(state, names) {
  const named = names.flatMap((name) => [...document.getElementsByClassName(name)]);
  document.querySelectorAll(`.sheet .${state}`).forEach((note) => named.includes(note) || note.classList.remove(state));
  named.forEach((note) => note.classList.add(state));
}

for (const button of buttons) {
  button.onclick = () => (button.getAttribute("aria-pressed") === "true" ? stop() : play(button.dataset.play));
}

const take = JSON.parse(document.getElementById("playback").textContent);
const recording = document.getElementById("recording");
const roll = document.getElementById("roll");
const cursor = document.getElementById("cursor");
const buttons = [...document.querySelectorAll("[data-play]")];
const LOOK_AHEAD = 2;
const MARGIN = 40; // pixels to the left of the first scored note

// The target plays on its own clock, and the roll is on the singer's.
const stretch = (take.placed.at(-1)[1] - take.placed[0][0]) / (take.target.at(-1)[1] - take.target[0][0]);
const targetToRoll = (time) => take.placed[0][0] + stretch * (time - take.target[0][0]);
const rollToTarget = (time) => take.target[0][0] + (time - take.placed[0][0]) / stretch;
const same = (time) => time;
const SOURCES = {
  recording: { voice: true, notes: [], toRoll: same, fromRoll: same },
  target: { voice: false, notes: take.target, toRoll: targetToRoll, fromRoll: rollToTarget },
  together: { voice: !!recording, notes: recording ? take.placed : [...take.placed, ...take.sung], toRoll: same, fromRoll: same },
  sung: { voice: false, notes: take.sung, toRoll: same, fromRoll: same },
};

let context;
let chosen = buttons[0].dataset.play;
let playing = null;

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
  chosen = name;
  const source = SOURCES[name];
  const notes = source.notes.toSorted((a, b) => a[0] - b[0]);
  let from = rollTime === undefined ? notes[0]?.[0] : source.fromRoll(rollTime);
  if (source.voice) from = Math.max(0, rollTime ?? 0);
  context ??= new AudioContext();
  const output = new GainNode(context);
  output.connect(context.destination);
  const mine = (playing = { output });
  buttons.forEach((button) => button.setAttribute("aria-pressed", button.dataset.play === name));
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
  buttons.forEach((button) => button.setAttribute("aria-pressed", false));
  cursor.style.visibility = "hidden";
  highlight([]);
}

function show(time, name) {
  const x = (time - take.start) * take.scale;
  cursor.setAttribute("x1", x);
  cursor.setAttribute("x2", x);
  cursor.style.visibility = "visible";
  const view = roll.parentElement;
  if (x < view.scrollLeft || x > view.scrollLeft + 0.9 * view.clientWidth) view.scrollLeft = x - 0.1 * view.clientWidth;
  const at = (notes) => notes.findIndex(([onset, offset]) => onset <= time && time < offset);
  const [wanted, sung] = [at(take.placed), at(take.sung)];
  highlight([
    wanted >= 0 && ["target", "together"].includes(name) && `target-${take.firstTarget + wanted}`,
    name !== "target" && `sung-${sung}`,
  ]);
}

function highlight(ids) {
  document.querySelectorAll(".sounding").forEach((note) => ids.includes(note.id) || note.classList.remove("sounding"));
  ids.forEach((id) => document.getElementById(id)?.classList.add("sounding"));
}

// A long roll opens on what was scored, which may follow another rendition.
const firstScored = roll.querySelector(".sung:not(.is-not_scored)");
if (firstScored && roll.querySelector(".sung") !== firstScored) roll.parentElement.scrollLeft = firstScored.x.baseVal.value - MARGIN;

for (const button of buttons) {
  button.onclick = () => (button.getAttribute("aria-pressed") === "true" ? stop() : play(button.dataset.play));
}
roll.onclick = (event) => play(chosen, take.start + (event.clientX - roll.getBoundingClientRect().left) / take.scale);

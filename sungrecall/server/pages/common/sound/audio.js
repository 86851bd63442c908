// The browser's speaker and microphone. They stay open for a whole visit, so that a measured round trip holds.

import { HoleCloser } from "./holes.js";
import { SpeedCheck } from "./speed.js";

const RAW = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const PROBLEMS = {
  NotAllowedError: "microphone_refused",
  SecurityError: "microphone_refused",
  NotFoundError: "microphone_missing",
  OverconstrainedError: "microphone_missing", // WebKit's word for it
};
export const FULL_SCALE = 2 ** 15;
const START_SECONDS = 0.25; // time for an order to reach the audio thread
const ASKING_MS = 700;
const RESUMING_MS = 3000;
const LOST_SECONDS = 0.05; // of audio that the browser owns up to having dropped
const MOST_CLOSED_SECONDS = 0.2; // of holes. Samples are not that late, so some were lost

/** A page may change these before it opens the audio. `asking` is told when the browser's question is up, and over. */
export const audioSettings = { latencyHint: "playback", chunkSeconds: 0.1, asking: () => {} };

let context = null;
let microphone = null; // { track, source, recorder, opened, defaults }

/** Its message names the text that says what to do. */
export class NoMicrophone extends Error {}

export const randomName = () => [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(16).padStart(8, "0")).join("");

const chunkLength = () => Math.ceil(audioSettings.chunkSeconds * context.sampleRate);

// Safari starts its audio only inside a press.
addEventListener("click", () => context?.resume(), { capture: true });

async function askForMicrophone() {
  const asking = setTimeout(audioSettings.asking, ASKING_MS, true);
  try {
    return await navigator.mediaDevices.getUserMedia({ audio: RAW });
  } catch (error) {
    throw new NoMicrophone(PROBLEMS[error.name] ?? "microphone_busy");
  } finally {
    clearTimeout(asking);
    audioSettings.asking(false);
  }
}

async function running() {
  context ??= new AudioContext({ latencyHint: audioSettings.latencyHint });
  await Promise.race([context.resume(), new Promise((resolve) => setTimeout(resolve, RESUMING_MS))]);
  if (context.state !== "running") throw new NoMicrophone("no_device");
}

/** An iPhone's silent switch mutes a page that has not said what its sound is for. */
function declareSound(type) {
  if (navigator.audioSession) navigator.audioSession.type = type;
}

/** Browsers list the system's choice of each kind first. */
async function defaultDevices() {
  const devices = await navigator.mediaDevices.enumerateDevices();
  const chosen = ["audioinput", "audiooutput"].map((kind) => devices.find((device) => device.kind === kind));
  return JSON.stringify(chosen.map((device) => [device?.deviceId, device?.groupId, device?.label]));
}

async function isMicrophoneAsOpened() {
  return microphone?.track.readyState === "live" && !microphone.track.muted && microphone.defaults === (await defaultDevices());
}

async function openMicrophone() {
  closeAudio();
  declareSound("play-and-record");
  const stream = await askForMicrophone();
  const [track] = stream.getAudioTracks();
  try {
    await running();
    await context.audioWorklet.addModule(new URL("recorder.js", import.meta.url));
    const processorOptions = { chunk: chunkLength() };
    const recorder = new AudioWorkletNode(context, "recorder", { channelCount: 1, channelCountMode: "explicit", processorOptions });
    const source = context.createMediaStreamSource(stream);
    source.connect(recorder).connect(context.destination); // it gives silence, but only a connected node is run
    microphone = { track, source, recorder, opened: randomName(), defaults: await defaultDevices() };
  } catch (error) {
    track.stop();
    throw error instanceof NoMicrophone ? error : new NoMicrophone("microphone_busy");
  }
}

export function closeAudio() {
  microphone?.track.stop();
  context?.close();
  microphone = context = null;
}

/** Resolves to what the browser really granted. */
export async function openAudio(listens) {
  if (listens && !(await isMicrophoneAsOpened())) await openMicrophone();
  if (!microphone) declareSound("playback");
  await running();
  const granted = microphone?.track.getSettings() ?? {};
  const isOn = (name) => (name in granted ? Boolean(granted[name]) : null);
  return {
    rate: context.sampleRate,
    latency: Math.min((context.baseLatency ?? 0) + (context.outputLatency ?? 0) + (granted.latency ?? 0), 1),
    opened: microphone?.opened ?? "",
    agent: navigator.userAgent.slice(0, 300),
    echo_cancellation: isOn("echoCancellation"),
    noise_suppression: isOn("noiseSuppression"),
    auto_gain_control: isOn("autoGainControl"),
  };
}

/** From 16 bits. It can take a tablet a second, so the clock is read only afterwards, and in a later task. */
export async function prepared(sound, rate) {
  const whole = new Int16Array(sound);
  const buffer = new AudioBuffer({ length: whole.length, sampleRate: rate });
  const samples = buffer.getChannelData(0);
  for (let index = 0; index < whole.length; index++) samples[index] = whole[index] / FULL_SCALE;
  await new Promise((resolve) => setTimeout(resolve));
  return buffer;
}

/**
 * Plays `buffer`, if there is one, and if it `listens` records from that sound's first sample.
 * `on` has `samples`, `signal` and `played`. It gives `stop`, which resolves once the last samples have been handed
 * over, and `at`, which calls something when that second of the sound is heard.
 */
export function playAndRecord(buffer, listens, on) {
  const lead = START_SECONDS + 2 * (context.baseLatency ?? 0);
  const from = Math.ceil((context.currentTime + lead) * context.sampleRate);
  const starts = performance.now() + 1000 * (lead + (context.outputLatency ?? 0));
  const over = new AbortController();
  const player = buffer && play(buffer, from / context.sampleRate, on.played);
  // The recorder gets its order last. So if that is in time, the sound was too; and if not, their clocks may differ.
  const recording = listens && record(from, { ...on, late: () => buffer && on.signal("lost") }, over.signal);
  context.addEventListener("statechange", () => on.signal("lost"), { signal: over.signal });
  return {
    at: (seconds, act) => setTimeout(() => over.signal.aborted || act(), starts + 1000 * seconds - performance.now()),
    stop() {
      over.abort();
      if (player) player.onended = null;
      player?.stop();
      return recording?.stop?.();
    },
  };
}

function play(buffer, when, onended) {
  const player = Object.assign(new AudioBufferSourceNode(context, { buffer }), { onended });
  player.connect(context.destination);
  player.start(when);
  return player;
}

function record(from, on, signal) {
  const { track, recorder } = microphone;
  const name = randomName();
  const dropped = () => (track.stats ? (track.stats.totalFramesDuration - track.stats.deliveredFramesDuration) / 1000 : 0);
  const speed = new SpeedCheck(context.sampleRate);
  const holes = new HoleCloser(context.sampleRate, chunkLength());
  let droppedBefore = dropped();
  let removedBefore = 0;
  for (const type of ["ended", "mute"]) track.addEventListener(type, () => on.signal("lost"), { signal });
  const last = new Promise((resolve) => {
    recorder.port.onmessage = ({ data }) => {
      if (data.name !== name) return;
      for (const samples of holes.push(data.samples, data.is_last)) on.samples(samples);
      if (data.is_late) on.late();
      if (data.is_last) resolve();
      else if (data.samples.length && speed.isWrong(data.samples.length, data.clock)) on.signal("wrong_speed");
      if (dropped() > droppedBefore + LOST_SECONDS || holes.removed > removedBefore + MOST_CLOSED_SECONDS * context.sampleRate) {
        droppedBefore = dropped();
        removedBefore = holes.removed;
        on.signal("dropout");
      }
    };
  });
  recorder.port.postMessage({ name, from });
  return {
    stop() {
      recorder.port.postMessage(null);
      return last;
    },
  };
}

// The two things that are sung: a pupil's take, which the server follows, and a teacher's melody, which it gets whole.

import { audioSettings, FULL_SCALE, NoMicrophone, openAudio, playAndRecord, prepared } from "../common/sound/audio.js";
import { AudioTransfer } from "../common/sound/transfer.js";
import { say } from "./parts.js";
import { chosen, text } from "./state.js";

const LAST_SAMPLES_MS = 1000; // they come at once, unless the audio has stopped
const LONGEST_MELODY = 120; // seconds
const WAV_HEADER = 44;

Object.assign(audioSettings, {
  latencyHint: "interactive",
  chunkSeconds: 0.02, // as in server/studio/sound.py
  asking: (isAsking) => say(isAsking ? text("microphone_asking") : ""),
});

function opened() {
  if (!navigator.mediaDevices) throw new Error(text("insecure_text"));
  return openAudio(true).catch((error) => Promise.reject(error instanceof NoMicrophone ? new Error(text(error.message)) : error));
}

const lastSamples = (audio) => Promise.race([audio?.stop(), new Promise((wake) => setTimeout(wake, LAST_SAMPLES_MS))]);

/** Resolves to the outcome. `finished` and `left` are signals: to end the take, and to cut it off. */
export async function singTake(onEvent, finished, left) {
  const browser = await opened();
  if (finished.aborted || left.aborted) return {};
  const over = new AbortController();
  const { key: token, pupil, task, language } = chosen;
  let audio = null;
  let isEnding = false;
  let transfer;

  async function end(why) {
    if (isEnding) return;
    isEnding = true;
    await lastSamples(audio);
    audio = null;
    transfer.send(why);
  }

  async function begin({ rate, cues, longest }, sound) {
    const buffer = sound && (await prepared(sound, rate));
    if (isEnding) return;
    audio = playAndRecord(buffer, true, {
      samples(samples) {
        if (audio) transfer.send(samples);
        onEvent({ event: "level", peak: samples.reduce((most, sample) => Math.max(most, sample), 0) / FULL_SCALE });
      },
      signal: (name) => (name === "dropout" ? transfer.send(name) : end(name)),
      played: () => {},
    });
    for (const cue of cues) audio.at(cue.time, () => onEvent({ event: "cue", ...cue }));
    audio.at(longest, () => end("finished"));
  }

  finished.addEventListener("abort", () => end("finished"), over);
  left.addEventListener("abort", () => end("abandon"), over);
  document.addEventListener("visibilitychange", () => end("hidden"), over);
  const outcome = await new Promise((resolve) => {
    const event = (each) => (each.phase === "done" ? end("finished") : onEvent(each));
    transfer = new AudioTransfer({ token, pupil, task, language, browser }, { begin, event, connection: (isUp) => isUp || say(text("sending")), outcome: resolve });
  });
  over.abort();
  if (!isEnding) audio?.stop();
  say("");
  if ("is_unreachable" in outcome) throw new Error(text("not_answering"));
  return outcome;
}

/** Resolves to a WAV file, once the signal has said that it is `finished`. */
export async function recordMelody(onBegun, finished) {
  const { rate } = await opened();
  const chunks = [];
  const audio = playAndRecord(null, true, { samples: (samples) => chunks.push(samples), signal: () => {} });
  audio.at(0, onBegun);
  await new Promise((resolve) => {
    finished.addEventListener("abort", resolve);
    audio.at(finished.aborted ? 0 : LONGEST_MELODY, resolve);
  });
  await lastSamples(audio);
  const bytes = chunks.reduce((sum, chunk) => sum + chunk.byteLength, 0);
  const format = [Uint32Array.of(16), Uint16Array.of(1, 1), Uint32Array.of(rate, 2 * rate), Uint16Array.of(2, 16)]; // PCM, mono, 16 bits
  return new Blob(["RIFF", Uint32Array.of(WAV_HEADER - 8 + bytes), "WAVEfmt ", ...format, "data", Uint32Array.of(bytes), ...chunks]);
}

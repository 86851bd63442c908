// One sound step in the browser: the page plays and records, and the server hears and judges.

import { audioSettings, FULL_SCALE, NoMicrophone, openAudio, playAndRecord, prepared } from "../../common/sound/audio.js";
import { AudioTransfer } from "../../common/sound/transfer.js";
import { ask, closeNotice, showNotice } from "../screen.js";
import { text } from "../texts.js";
import { token } from "../token.js";
import { noteUnsent, turn } from "../turn.js";

const OWN_CUE_SECONDS = 1; // after the stimulus, for when the server's cue to sing does not come
const LEAVING_MS = 300;
const LAST_SAMPLES_MS = 1000; // they come at once, unless the audio has stopped

audioSettings.asking = (isAsking) => (isAsking ? showNotice(text("microphone_asking")) : closeNotice());

function levelOf(samples) {
  const power = samples.reduce((sum, sample) => sum + (sample / FULL_SCALE) ** 2, 0) / samples.length;
  return { event: "level", db: 10 * Math.log10(power + 1e-12) };
}

export function onOwnDevices(signal, key, onEvent, { listens = true } = {}) {
  const pressed = new EventTarget();
  const over = new AbortController();
  let isPaused = false;
  turn.addEventListener("pause", () => (isPaused = true), { signal: over.signal });

  async function run() {
    const browser = await openAudio(listens).catch(explain);
    signal.throwIfAborted();
    if (!browser || isPaused) return {};
    const awake = navigator.wakeLock?.request().catch(() => null);
    over.signal.addEventListener("abort", async () => (await awake)?.release());
    addEventListener("beforeunload", (event) => event.preventDefault(), { signal: over.signal });
    return exchange({ key, browser, listens, onEvent, pressed, signal, over: over.signal });
  }

  return { outcome: run().finally(() => over.abort()), finish: () => pressed.dispatchEvent(new Event("finished")) };
}

async function explain(error) {
  if (!(error instanceof NoMicrophone)) throw error;
  await ask("problem", { picture: "alert", title: text("microphone_problem"), body: text(error.message), action: text("try_again") });
}

function exchange({ key, browser, listens, onEvent, pressed, signal, over }) {
  return new Promise((resolve, reject) => {
    let audio = null;
    let isEnding = false;
    let hasOwnSignal = false; // a count or a tick says when to sing, so the server's word would only be early or late
    const tell = (event) => {
      const isStale = isEnding && ["phase", "cue"].includes(event.event) && event.phase !== "done";
      if (!over.aborted && !isStale) onEvent(event);
    };

    /** A page that is being reloaded is hidden too, and shows which it was only a moment later. */
    function leaveOrHide() {
      return new Promise((settle) => {
        addEventListener("pagehide", () => settle("left"), { signal: over });
        setTimeout(settle, LEAVING_MS, "hidden");
      });
    }

    /** Only a take that was finished needs its last samples. After any other ending, the audio may have stopped. */
    async function end(why) {
      if (isEnding) return;
      isEnding = true;
      const stopped = audio?.stop();
      noteUnsent(why === "finished");
      if (listens) tell({ event: "phase", phase: "done" });
      if (why === "finished") await Promise.race([stopped, new Promise((wake) => setTimeout(wake, LAST_SAMPLES_MS))]);
      audio = null;
      transfer.send(why === "hidden" ? await leaveOrHide() : why);
    }

    async function begin({ rate, cues, sings_from, longest, take }, sound) {
      hasOwnSignal = cues.some(({ part }) => part === "go");
      if (take && sings_from) tell({ event: "phase", phase: "listen" });
      const buffer = sound && (await prepared(sound, rate));
      if (isEnding) return;
      audio = playAndRecord(buffer, listens, {
        samples(samples) {
          if (!audio) return;
          transfer.send(samples);
          tell(levelOf(samples));
        },
        signal: (name) => (name === "dropout" ? transfer.send(name) : end(name)),
        played: () => listens || end("played"),
      });
      if (!listens) audio.at(0, () => tell({ event: "phase", phase: "listen" }));
      for (const cue of cues) audio.at(cue.time, () => tell({ event: "cue", ...cue }));
      if (take && !hasOwnSignal) audio.at(sings_from + OWN_CUE_SECONDS, () => tell({ event: "phase", phase: "sing" }));
      audio.at(longest, () => end("finished"));
      if (document.hidden) end("hidden");
    }

    const transfer = new AudioTransfer({ token: token.get(), key, browser }, {
      begin,
      event(event) {
        const isCuedHere = event.phase === "listen" || (hasOwnSignal && ["count_in", "sing"].includes(event.phase));
        if (event.phase === "done") end("finished"); // so that it ends there again, if it has to be sent again
        else if (!isCuedHere) tell(event);
      },
      connection: (is_up) => listens && tell({ event: "connection", is_up }),
      outcome: resolve,
    });
    over.addEventListener("abort", () => {
      if (!isEnding) audio?.stop();
      isEnding = true;
      noteUnsent(false);
      transfer.close();
    });
    signal.addEventListener("abort", () => reject(signal.reason), { signal: over });
    document.addEventListener("visibilitychange", () => end("hidden"), { signal: over });
    addEventListener("pagehide", () => end("left"), { signal: over });
    turn.addEventListener("pause", () => end("abandon"), { signal: over });
    pressed.addEventListener("finished", () => end("finished"), { signal: over });
  });
}

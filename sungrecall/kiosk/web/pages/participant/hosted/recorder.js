// Runs on the audio thread. From the frame that it is told, it posts every sample, a tenth of a second at a time.

const CHUNK = Math.ceil(sampleRate / 10);
const QUANTUM = 128;
const FULL_SCALE = 2 ** 15;

class Recorder extends AudioWorkletProcessor {
  #run = null; // { name, next }: the frame that is due
  #chunk = new Int16Array(CHUNK);
  #filled = 0;

  constructor() {
    super();
    this.port.onmessage = ({ data }) => {
      if (this.#run) this.#post({ is_last: true });
      this.#run = data && { name: data.name, next: data.from };
    };
  }

  #post(more) {
    this.port.postMessage({ name: this.#run.name, samples: this.#chunk.slice(0, this.#filled), ...more });
    this.#filled = 0;
  }

  #add(sample) {
    this.#chunk[this.#filled++] = Math.max(Math.min(Math.round(sample * FULL_SCALE), FULL_SCALE - 1), -FULL_SCALE);
    this.#run.next++;
    if (this.#filled === CHUNK) this.#post();
  }

  process([[samples = new Float32Array(QUANTUM)]]) {
    if (!this.#run) return true;
    if (this.#run.started) for (const sample of samples) this.#add(sample);
    else if (currentFrame + samples.length > this.#run.next) {
      // If the order came late, silence stands for the start, so that the sound and the recording keep one clock.
      while (this.#run.next < currentFrame) this.#add(0);
      for (const sample of samples.subarray(this.#run.next - currentFrame)) this.#add(sample);
      this.#run.started = true;
    }
    return true;
  }
}

registerProcessor("recorder", Recorder);

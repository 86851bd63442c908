// Runs on the audio thread. From the frame that it is told, it posts every sample, a chunk at a time.

const QUANTUM = 128;
const FULL_SCALE = 2 ** 15;

class Recorder extends AudioWorkletProcessor {
  #run = null; // { name, from, started }
  #chunk;
  #filled = 0;
  #clock = Infinity; // when this chunk would have been full, going by the promptest of its samples

  constructor({ processorOptions }) {
    super();
    this.#chunk = new Int16Array(processorOptions.chunk);
    this.port.onmessage = ({ data }) => {
      if (this.#run) this.#post({ is_last: true });
      this.#run = data;
    };
  }

  #post(more) {
    this.port.postMessage({ name: this.#run.name, samples: this.#chunk.slice(0, this.#filled), clock: this.#clock, ...more });
    this.#filled = 0;
    this.#clock = Infinity;
  }

  #add(sample) {
    this.#chunk[this.#filled++] = Math.max(Math.min(Math.round(sample * FULL_SCALE), FULL_SCALE - 1), -FULL_SCALE);
    if (this.#filled === this.#chunk.length) this.#post();
  }

  process([[samples = new Float32Array(QUANTUM)]]) {
    if (!this.#run) return true;
    this.#clock = Math.min(this.#clock, Date.now() + (1000 * (this.#chunk.length - this.#filled)) / sampleRate);
    if (this.#run.started) for (const sample of samples) this.#add(sample);
    else if (currentFrame + samples.length > this.#run.from) {
      if (this.#run.from < currentFrame) this.#post({ is_late: true });
      for (const sample of samples.subarray(Math.max(this.#run.from - currentFrame, 0))) this.#add(sample);
      this.#run.started = true;
    }
    return true;
  }
}

registerProcessor("recorder", Recorder);

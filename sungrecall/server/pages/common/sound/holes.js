// When the microphone's samples reach a busy browser late, it gives zeros, and then goes on where it left off.
// In a note, such a hole bends the pitch or splits the note. Closing it restores what the microphone heard.

// Our own choices.
const SHORTEST = 64; // samples. WebKit's holes have 128, and Chromium's last 10 ms
const BRIEF_SECONDS = 0.035; // a longer silence may be a noise gate's, unless the wave goes on from where it broke off
const LONGEST_SECONDS = 0.25;
const BENDS_SEEN = 32; // samples, which show how far the wave strays from a straight line
const SHARPER_BEND = 1.5;
const AUDIBLE = 100; // of 16 bits, so -50 dBFS. A fainter sound can round to zeros by itself
const LEVEL_KEPT = 0.98; // from one sample to the next
// A browser that resamples the microphone smears each edge of a hole over some samples, which must go too.
const LONGEST_SMEAR = 32;
const SMEAR_STARTS_UNDER = 0.01; // of the level
const SMEAR_ENDS_AT = 0.1;

export class HoleCloser {
  #rate;
  #chunk;
  #kept = [];
  #latest = new Array(BENDS_SEEN).fill(0); // before any zeros, and perhaps sent already
  #level = 0;
  #zeros = 0;
  #smearLeft = 0;
  /** How many samples have been taken out. */
  removed = 0;

  constructor(rate, chunk) {
    this.#chunk = chunk;
    this.#rate = rate;
  }

  /** Gives the chunks that are whole, as the server expects them, and after the last samples the rest too. */
  *push(samples, areLast) {
    for (let index = 0; index < samples.length; index++) this.#add(samples, index);
    if (areLast) this.#keepZeros();
    while (this.#kept.length >= (areLast ? 1 : this.#chunk)) yield Int16Array.from(this.#kept.splice(0, this.#chunk));
  }

  #add(samples, index) {
    const sample = samples[index];
    if (sample === 0 && this.#level > AUDIBLE) {
      const brokeOff = Math.abs(this.#latest[BENDS_SEEN - 1]) > AUDIBLE;
      if (++this.#zeros <= (brokeOff ? LONGEST_SECONDS : BRIEF_SECONDS) * this.#rate) return;
      this.#level = 0;
      return this.#keepZeros();
    }
    const isHole = this.#zeros > BRIEF_SECONDS * this.#rate ? this.#goesOn(samples.slice(index, index + 2)) : this.#zeros >= SHORTEST;
    if (isHole) this.#close(Math.abs(sample) < SMEAR_STARTS_UNDER * this.#level);
    else this.#keepZeros();
    if (this.#smearLeft-- > 0 && this.#isSmear(sample)) {
      this.removed++;
      return;
    }
    this.#smearLeft = 0;
    this.#level = Math.max(Math.abs(sample), LEVEL_KEPT * this.#level);
    this.#keep(sample);
  }

  #goesOn(after) {
    const wave = [...this.#latest, ...after];
    const bends = wave.slice(2).map((each, index) => Math.abs(each - 2 * wave[index + 1] + wave[index]));
    const across = bends.splice(-after.length);
    return Math.max(...across) <= SHARPER_BEND * Math.max(...bends);
  }

  #keep(sample) {
    this.#kept.push(sample);
    this.#latest.push(sample);
    this.#latest.shift();
  }

  #keepZeros() {
    for (; this.#zeros > 0; this.#zeros--) this.#keep(0);
  }

  #close(isSmeared) {
    this.removed += this.#zeros;
    this.#zeros = 0;
    this.#smearLeft = isSmeared ? LONGEST_SMEAR : 0;
    for (let left = this.#smearLeft; left > 0 && this.#isSmear(this.#kept[this.#kept.length - 1]); left--) {
      this.#kept.pop();
      this.removed++;
    }
  }

  #isSmear(sample) {
    return Math.abs(sample) < SMEAR_ENDS_AT * this.#level;
  }
}

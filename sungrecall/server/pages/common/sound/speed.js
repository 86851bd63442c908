// Notices samples that come faster or slower than their rate says, which would move every pitch.
// It can't see a capture that Safari has stretched while the count of samples stays right.

// Our own choices.
const WINDOW_MS = 500; // the earliest arrival within so long is free of the audio buffers' jitter
const WRONG = 0.012; // 21 cents. Sound cards are off by a hundredth of that
const WINDOWS_IN_A_ROW = 3; // a hold-up of the computer shows in one, or in two

export class SpeedCheck {
  #rate;
  #frames = 0;
  #lags = []; // the least in each window: the clock, less the length of the audio so far

  constructor(rate) {
    this.#rate = rate;
  }

  /** Takes a count of samples, and when the last of them was recorded. It gives whether the speed is wrong. */
  isWrong(count, clock) {
    this.#frames += count;
    const heard = (1000 * this.#frames) / this.#rate;
    const window = Math.floor((heard - 1) / WINDOW_MS);
    this.#lags[window] = Math.min(this.#lags[window] ?? Infinity, clock - heard);
    if (window <= WINDOWS_IN_A_ROW) return false;
    const whole = this.#lags.slice(window - WINDOWS_IN_A_ROW - 1, window);
    const gains = whole.slice(1).map((lag, index) => (lag - whole[index]) / WINDOW_MS);
    return gains.every((gain) => gain > WRONG) || gains.every((gain) => gain < -WRONG);
  }
}

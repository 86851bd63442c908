// A take while it is being corrected. An edit shows at once, so the next is made on what the eye sees, and is saved
// in its turn. Each names the version that it builds on, and the server refuses it if another window got there first.

import { sameNotes } from "./edits.js";
import { say } from "./parts.js";
import { call } from "./server.js";

export class Draft {
  /** As the server last gave it. */
  take;
  /** With every edit, saved or not. */
  notes;
  /** Resolves when no edit is waiting. */
  saved = Promise.resolve();
  #waiting = [];
  #on;

  /** `on` has change(), and revert() for when edits were not saved. */
  constructor(take, on) {
    this.take = take;
    this.notes = this.#newest.notes;
    this.#on = on;
  }

  get #newest() {
    return this.take.versions.at(-1);
  }

  get isSaving() {
    return this.#waiting.length > 0;
  }

  /** Nothing for a note whose edit has not been scored yet. */
  verdictOn(note) {
    return this.take.shown.notes[this.#newest.notes.findIndex((each) => sameNotes(each, note))];
  }

  edit(change, notes) {
    if (!sameNotes(notes, this.notes)) {
      this.notes = notes;
      this.#waiting.push({ change, notes });
      if (this.#waiting.length === 1) this.saved = this.#saveAll();
    }
    this.#on.change();
  }

  async #saveAll() {
    while (this.isSaving) {
      const correction = { ...this.#waiting[0], based_on: this.#newest.version };
      try {
        this.take = await call("POST", `takes/${this.take.id}/corrections`, correction);
        this.#waiting.shift();
      } catch (error) {
        await this.#revert(error);
      }
      this.#on.change();
    }
  }

  /** Later edits were built on the one that failed, so they go too. */
  async #revert(error) {
    this.take = await call("GET", `takes/${this.take.id}`).catch(() => this.take);
    this.#waiting = [];
    this.notes = this.#newest.notes;
    this.#on.revert();
    say(error.message);
  }
}

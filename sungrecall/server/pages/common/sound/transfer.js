// A connection that is made again until the step has an outcome. All that was sent is kept until then, because the
// outcome is the server's word that the take is on its disk.

import { randomName } from "./audio.js";

const REFUSED = 1008;
const RETRY_MS = 500;
const SILENT_MS = 10_000; // the server sends something every second
const SOUND_MS = 60_000; // but a long stimulus may take a while to come
const BEHIND_BYTES = 200_000; // about two seconds of audio

export class AudioTransfer {
  #opening;
  #on;
  #log = [];
  #sent = null; // how much of the log this connection has carried, once the server has said where to go on
  #socket;
  #sound = null;
  #timer;
  #isClosed = false;
  #hasOpened = false;

  /** `on` has `begin`, `event`, `connection` and `outcome`. */
  constructor(request, on) {
    this.#opening = { ...request, transfer: randomName(), begun: false };
    this.#on = on;
    this.#connect();
  }

  /** Samples or a signal. */
  send(message) {
    this.#log.push(message);
    this.#flush();
  }

  close() {
    this.#isClosed = true;
    this.#drop();
  }

  #flush() {
    if (this.#sent === null || this.#socket.readyState !== WebSocket.OPEN) return;
    while (this.#sent < this.#log.length) this.#socket.send(this.#log[this.#sent++]);
  }

  #connect() {
    const socket = (this.#socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/sound`));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      this.#hasOpened = true;
      socket.send(JSON.stringify({ ...this.#opening, backlog: this.#log.length }));
    };
    socket.onclose = ({ code }) => this.#lost(code);
    socket.onmessage = ({ data }) => {
      if (data instanceof ArrayBuffer) this.#sound = data;
      else JSON.parse(data).forEach((event) => this.#hear(event));
      if (this.#isClosed) return;
      this.#watch(this.#opening.begun ? SILENT_MS : SOUND_MS);
      if (this.#opening.begun) this.#on.connection(socket.bufferedAmount < BEHIND_BYTES);
    };
    this.#watch(SILENT_MS);
  }

  #hear(event) {
    if (event.event === "outcome") this.#end(event);
    else if (event.event === "resume") {
      this.#sent = event.received;
      this.#flush();
    } else if (event.event === "begin") {
      Object.assign(this.#opening, { begun: true, take: event.take });
      this.#on.begin(event, this.#sound);
    } else this.#on.event(event);
  }

  #watch(patience) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#lost(), patience);
  }

  #drop() {
    clearTimeout(this.#timer);
    this.#sent = this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
  }

  #lost(code) {
    if (!this.#opening.begun || code === REFUSED) return this.#end({ is_unreachable: !this.#hasOpened });
    this.#drop();
    this.#on.connection(false);
    this.#timer = setTimeout(() => this.#connect(), RETRY_MS);
  }

  #end(outcome) {
    this.close();
    this.#on.outcome(outcome);
  }
}

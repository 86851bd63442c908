// Requests to the server, in the name of whoever is signed in at this window.

import { closeNotice, showNotice } from "./screen.js";
import { text } from "./texts.js";
import { token } from "./token.js";
import { turn } from "./turn.js";

const TOO_FAST = 429;

export class SignedOut extends Error {}

export const request = (method, path, body) =>
  fetch(`/api/${path}`, {
    method,
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${token.get()}` },
    body: body && JSON.stringify(body),
  });

/** Keeps trying until the server answers. A reply with `refusal` names the text to show. */
export async function call(signal, method, path, body) {
  for (let waiting = false; ; waiting = true) {
    const reply = await request(method, path, body)
      .then(async (response) => response.status !== TOO_FAST && { status: response.status, body: await response.json() })
      .catch(() => null);
    signal.throwIfAborted();
    if (reply) {
      if (waiting) closeNotice();
      if (reply.status === 401) throw new SignedOut();
      return reply.status < 400 ? reply.body : { refusal: reply.body.refusal ?? "fault" };
    }
    showNotice(text("wait"), text("reconnecting"));
    await new Promise((resolve) => setTimeout(resolve, 500));
    signal.throwIfAborted();
  }
}

/** Runs one step that plays or records. It gives `{ outcome, finish }`. A host puts the browser's own sound in its place. */
export let runSoundStep = onKioskDevices;

export function useSound(run) {
  runSoundStep = run;
}

/** The microphone is on only while this socket is open. */
function onKioskDevices(signal, key, onEvent) {
  const socket = new WebSocket(`ws://${location.host}/api/microphone`);
  socket.onopen = () => socket.send(JSON.stringify({ token: token.get(), key }));
  const close = () => socket.close();
  signal.addEventListener("abort", close);
  turn.addEventListener("pause", close);
  const outcome = new Promise((resolve, reject) => {
    socket.onmessage = ({ data }) => {
      const event = JSON.parse(data);
      if (event.event === "outcome") resolve(event);
      else if (!signal.aborted) onEvent(event);
    };
    socket.onclose = () => {
      signal.removeEventListener("abort", close);
      turn.removeEventListener("pause", close);
      if (signal.aborted) reject(signal.reason);
      else resolve({});
    };
  });
  return { outcome, finish: () => socket.send("finished") };
}

// Requests to the server, in the name of whoever is signed in at this window.

import { closeNotice, showNotice } from "./screen.js";
import { text } from "./texts.js";
import { token } from "./token.js";
import { turn } from "./turn.js";

const TOO_FAST = 429;
const NOTICE_MS = 2500;
const GIVE_UP_MS = 8000; // on a connection that has died without a word. The next try opens another
const RETRY_MS = 500;

export class SignedOut extends Error {}

export const request = (method, path, body) =>
  fetch(`/api/${path}`, {
    method,
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${token.get()}` },
    body: body && JSON.stringify(body),
    keepalive: method === "DELETE",
    signal: AbortSignal.timeout(GIVE_UP_MS),
  });

export function signOut() {
  if (token.get()) request("DELETE", "seat").catch(() => {});
  token.clear();
}

/** Keeps trying until the server answers, to which a repeat is harmless. A reply with `refusal` names the text to show. */
export async function call(signal, method, path, body) {
  let isNoticed = false;
  const notice = () => {
    isNoticed = true;
    if (!signal.aborted) showNotice(text("wait"), text("reconnecting"));
  };
  for (;;) {
    const slow = setTimeout(notice, NOTICE_MS);
    const reply = await request(method, path, body)
      .then(async (response) => response.status !== TOO_FAST && { status: response.status, body: await response.json() })
      .catch(() => null);
    clearTimeout(slow);
    signal.throwIfAborted();
    if (reply) {
      if (isNoticed) closeNotice();
      if (reply.status === 401) throw new SignedOut();
      return reply.status < 400 ? reply.body : { refusal: reply.body.refusal ?? "fault" };
    }
    notice();
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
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
  let [hasOpened, isClosed] = [false, false];
  const connecting = setTimeout(() => hasOpened || socket.close(), GIVE_UP_MS);
  socket.onopen = () => {
    hasOpened = true;
    socket.send(JSON.stringify({ token: token.get(), key }));
  };
  const close = () => {
    isClosed = true;
    socket.close();
  };
  signal.addEventListener("abort", close);
  turn.addEventListener("pause", close);
  const outcome = new Promise((resolve, reject) => {
    socket.onmessage = ({ data }) => {
      const event = JSON.parse(data);
      if (event.event === "outcome") resolve(event);
      else if (!signal.aborted) onEvent(event);
    };
    socket.onclose = () => {
      clearTimeout(connecting);
      signal.removeEventListener("abort", close);
      turn.removeEventListener("pause", close);
      if (signal.aborted) reject(signal.reason);
      else resolve({ is_unreachable: !hasOpened && !isClosed });
    };
  });
  return { outcome, finish: () => socket.send("finished") };
}

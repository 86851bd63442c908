// The token is kept only here, in memory, so leaving or reloading the page signs out.

import { html } from "../common/dom.js";
import { say, unsay } from "./parts.js";

const NOTICE_MS = 4000;
const GIVE_UP_MS = 30_000; // but an analysis or an export may take as long as it needs
const WAITING = "Waiting for the study’s server…";

let token = null;

/** kiosk, host or review. */
export const face = fetch("/api/experimenter/door").then(async (reply) => (await reply.json()).face).catch(() => null);

export const signedIn = () => token !== null;

export async function request(method, path, body) {
  const slow = setTimeout(say, NOTICE_MS, WAITING);
  const response = await fetch(`/api/experimenter/${path}`, {
    method,
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${token}` },
    body: body && JSON.stringify(body),
    keepalive: method === "DELETE",
    signal: /^(analysis|export|rating)/.test(path) ? null : AbortSignal.timeout(GIVE_UP_MS),
  }).catch(() => null);
  clearTimeout(slow);
  unsay(WAITING);
  if (!response) throw new Error("The study’s server is not answering.");
  if (response.ok) return response;
  if (response.status === 401 && token) signOut();
  throw new Error((await response.json().catch(() => ({}))).detail ?? `The server answered ${response.status}.`);
}

export const call = async (...what) => (await request(...what)).json();

export const fetchBlob = async (...what) => URL.createObjectURL(await (await request(...what)).blob());

/** Saves a ZIP, and says where. A browser in kiosk mode shows nothing of a download. */
export async function download(path, stem) {
  const href = await fetchBlob("POST", path);
  const now = new Date();
  const today = [now.getFullYear(), now.getMonth() + 1, now.getDate()].map((part) => `${part}`.padStart(2, "0")).join("-");
  const name = `${stem}-${today}.zip`;
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return `Look for ${name} in this computer’s Downloads folder.`;
}

export async function signIn(passcode) {
  ({ token } = await call("POST", "door", { passcode }));
}

export function signOut() {
  if (token) request("DELETE", "door").catch(() => {});
  token = null;
  dispatchEvent(new Event("signed-out"));
}

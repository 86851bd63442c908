// The token is kept only here, in memory, so leaving or reloading the page signs out.

import { html } from "../common/dom.js";

let token = null;

export const signedIn = () => token !== null;

export async function request(method, path, body) {
  const response = await fetch(`/api/experimenter/${path}`, {
    method,
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${token}` },
    body: body && JSON.stringify(body),
    keepalive: method === "DELETE",
  }).catch(() => {
    throw new Error("The kiosk is not answering.");
  });
  if (response.ok) return response;
  if (response.status === 401 && token) signOut();
  throw new Error((await response.json().catch(() => ({}))).detail ?? `The kiosk answered ${response.status}.`);
}

export const call = async (...what) => (await request(...what)).json();

export const fetchBlob = async (...what) => URL.createObjectURL(await (await request(...what)).blob());

/** Saves a ZIP, and says where. A browser in kiosk mode shows nothing of a download. */
export async function download(path, stem) {
  const href = await fetchBlob("POST", path);
  const name = `${stem}-${new Date().toISOString().slice(0, 10)}.zip`;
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

// The token is kept only here, in memory, so leaving or reloading the page signs out.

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

export async function signIn(passcode) {
  ({ token } = await call("POST", "door", { passcode }));
}

export function signOut() {
  if (token) request("DELETE", "door").catch(() => {});
  token = null;
  dispatchEvent(new Event("signed-out"));
}

import { chosen, text } from "./state.js";

const GIVE_UP_MS = 120_000;

/** A `body` that is a Blob goes as it is. An error has the reply's `status`. */
export async function request(method, path, body, query = {}) {
  const { language, custom, pupil, key } = chosen;
  const asked = new URLSearchParams({ language, custom, ...(pupil && path.match(/^(task|model)/) && { pupil }), ...query });
  const reply = await fetch(`/api/studio/${path}?${asked}`, {
    method,
    headers: { "Content-Type": body instanceof Blob ? "application/octet-stream" : "application/json", Authorization: `Bearer ${encodeURIComponent(key)}` },
    body: body instanceof Blob ? body : JSON.stringify(body),
    signal: AbortSignal.timeout(GIVE_UP_MS),
  }).catch(() => null);
  if (!reply) throw new Error(text("not_answering"));
  if (reply.ok) return reply;
  const { detail, refusal } = await reply.json().catch(() => ({}));
  const message = reply.status === 401 ? text("wrong_link") : refusal ? text(refusal) : (detail ?? text("fault"));
  throw Object.assign(new Error(message), { status: reply.status });
}

export const call = async (...what) => (await request(...what)).json();

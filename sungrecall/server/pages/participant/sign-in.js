import { ask } from "./screen.js";
import { call } from "./server.js";
import { askForHelp, needsHelp } from "./steps.js";
import { text } from "./texts.js";
import { token } from "./token.js";
import { showTurn } from "./turn.js";
import { askTyped } from "./typing.js";

/** Seats the participant. False if they went back, or if the kiosk can't take them. */
export async function signIn(signal, kiosk, isNew) {
  const issued = kiosk.participant_ids === "issued";
  let reply = issued && isNew ? await call(signal, "POST", "sessions", {}) : {};
  let id = "";
  while (!reply.token) {
    if (needsHelp(reply)) return askForHelp(reply).then(() => false);
    const error = reply.refusal && text(reply.refusal);
    id = await askTyped("id", { title: text("id_prompt"), value: id, error, longest: 64, other: text("back") });
    if (id === null) return false;
    reply = await call(signal, "POST", "sessions", { id, returning: issued });
    if (reply.known && (await isReturning(id))) reply = await call(signal, "POST", "sessions", { id, returning: true });
  }
  token.set(reply.token);
  if (reply.id) {
    showTurn({ participant: reply.id });
    await ask("issued", { title: text("id_issued", reply), body: text("id_issued_text"), action: text("continue") });
  }
  return true;
}

const isReturning = (id) =>
  ask("returning", {
    title: text("returning", { id }),
    body: text("returning_text"),
    action: text("continue"),
    other: text("back"),
  });

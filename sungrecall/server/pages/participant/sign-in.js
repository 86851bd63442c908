import { ask, choose } from "./screen.js";
import { call } from "./server.js";
import { spokenText } from "./spoken.js";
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
    id = await askTyped("id", { title: text("id_prompt"), value: id, error, longest: 64, other: text("back"), spoken: !id && spokenText("id_prompt") });
    if (id === null) return false;
    reply = await call(signal, "POST", "sessions", { id });
    if (reply.last_here) {
      reply = (await wasHere(id, reply.last_here)) ? await call(signal, "POST", "sessions", { id, returning: true }) : { refusal: "id_taken" };
    }
  }
  token.set(reply.token);
  if (reply.id) {
    showTurn({ participant: reply.id });
    await ask("issued", { title: text("id_issued", reply), body: text("id_issued_text"), action: text("continue") });
  }
  return true;
}

function wasHere(id, lastHere) {
  const style = { weekday: "long", day: "numeric", month: "long", hour: "numeric", minute: "2-digit" };
  const when = new Date(lastHere).toLocaleString(document.documentElement.lang, style);
  return choose("returning", text("returning", { id }), text("returning_text", { when }), [[text("not_me"), false], [text("it_was_me"), true]]);
}

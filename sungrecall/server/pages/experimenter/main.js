// The passcode, the bar at the top, and which view the address asks for.

import { html, present } from "../common/dom.js";
import { analysisView } from "./analysis.js";
import { answersView } from "./answers.js";
import { exportView } from "./export.js";
import { noteActivity } from "./idle.js";
import { participantsView } from "./participants.js";
import { attempt, button } from "./parts.js";
import { arrive } from "./places.js";
import { ratersView } from "./raters.js";
import { face, signedIn, signIn, signOut } from "./server.js";
import { takeView } from "./take.js";
import { takesView } from "./takes.js";

const VIEWS = { participants: participantsView, takes: takesView, take: takeView, answers: answersView, raters: ratersView, analysis: analysisView, export: exportView };
const TABS = { participants: "Participants", takes: "Takes", "takes?flagged=true": "Flagged", raters: "Raters", analysis: "Results", export: "Export" };

const bar = document.getElementById("bar");
const view = document.getElementById("view");
let showing = new AbortController();

function doorView() {
  const input = html("input", { type: "password", id: "passcode", autocomplete: "off", required: true });
  const onsubmit = (event) => {
    event.preventDefault();
    const passcode = input.value;
    input.value = "";
    attempt(() => signIn(passcode).then(route));
  };
  return html(
    "form",
    { class: "card door", onsubmit },
    html("h1", {}, html("label", { for: "passcode" }, "Passcode")),
    html("p", { class: "soft" }, "It was shown in the terminal when this data folder was first used."),
    input,
    html("button", { class: "primary" }, "Sign in"),
  );
}

async function route() {
  showing.abort();
  const { signal } = (showing = new AbortController());
  const [name, query] = (location.hash.slice(1) || "participants").split("?");
  const options = Object.fromEntries(new URLSearchParams(query));
  const here = name.startsWith("take") ? (options.flagged ? "takes?flagged=true" : "takes") : name;
  const tabs = Object.entries(TABS).map(([address, label]) =>
    html("a", { href: `#${address}`, "aria-current": address === here && "page" }, label),
  );
  bar.replaceChildren(
    html("b", {}, "sungrecall"),
    html("nav", {}, signedIn() && tabs),
    html("div", { class: "row ways-out" }, (await face) !== "review" && html("a", { href: "/" }, "Back to the kiosk"), signedIn() && button("Sign out", signOut, { class: "plain" })),
  );
  const content = signedIn() ? await (VIEWS[name] ?? participantsView)(options, signal) : doorView();
  if (signal.aborted) return;
  const focused = document.activeElement?.id; // such as the filter that was just typed in
  arrive(() => view.replaceChildren(...present([content])));
  (view.querySelector("#passcode, .roll") ?? document.getElementById(focused))?.focus({ preventScroll: true });
}

addEventListener("hashchange", () => attempt(route));
addEventListener("signed-out", route);
addEventListener("pagehide", signOut);
noteActivity();
route();

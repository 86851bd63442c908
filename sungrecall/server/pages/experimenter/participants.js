import { html, present } from "../common/dom.js";
import { takingPartNow } from "./now.js";
import { button, openDialog, pager, table, when } from "./parts.js";
import { rememberAddress } from "./places.js";
import { rescoreOffer } from "./rescore.js";
import { call, request } from "./server.js";

const PAGE = 50;
const HEADINGS = ["ID", "Condition", "#Session", "Started", "Progress", "#Takes", "#Flagged", "#"];

const tile = (value, label) => html("div", { class: "card tile" }, html("b", {}, value), html("span", {}, label));

function progress({ progress: steps, finished, session }) {
  if (finished) return html("span", { class: "chip good" }, "Finished");
  if (!steps) return html("span", { class: "chip" }, `Session ${session + 1} to come`);
  return html("span", { class: "row" }, html("progress", { value: steps[0], max: steps[1] }), steps.join(" of "));
}

function withdraw(person) {
  const confirm = button("Delete for good", async () => {
    dialog.close();
    await request("DELETE", `participants/${person.id}`);
    dispatchEvent(new Event("hashchange"));
  }, { class: "danger", disabled: true });
  const oninput = ({ target }) => (confirm.disabled = target.value.trim().toLowerCase() !== person.label.toLowerCase());
  const dialog = openDialog(
    "ask",
    html("h2", {}, `Delete ${person.label}?`),
    html("p", {}, "All their answers, scores and recordings go, and can’t be brought back. An earlier export loses them when you export into its folder again. Other copies are not touched, nor are notes that they passed on in a chain and that someone has heard."),
    html("label", {}, "Type the ID to confirm", html("input", { oninput, autocomplete: "off" })),
    html("div", { class: "row" }, button("Cancel", () => dialog.close()), confirm),
  );
}

async function showCode(person) {
  const { code } = await call("POST", `participants/${person.id}/return-code`);
  const dialog = openDialog(
    "ask",
    html("h2", {}, code),
    html("p", {}, `With this return code, anyone can carry on as ${person.label}. Give it only to them.`),
    html("div", { class: "row" }, button("Close", () => dialog.close())),
  );
}

function row(person, hosted) {
  const takes = `#takes?participant=${person.id}`;
  return [
    html("a", { href: takes }, person.label),
    person.condition ?? "–",
    person.session,
    when(person.started),
    progress(person),
    person.takes,
    person.flagged ? html("a", { class: "chip fault", href: `${takes}&flagged=true` }, person.flagged) : "–",
    [
      person.takes > 0 && html("a", { href: `#analysis?participant=${person.id}`, class: "action", title: "Their scores on each melody" }, "Over time"),
      html("a", { href: `#answers?participant=${person.id}`, class: "action" }, "Answers"),
      hosted && button("Code", () => showCode(person), { class: "plain", "aria-label": `Return code of ${person.label}` }),
      button("Delete", () => withdraw(person), { class: "plain", "aria-label": `Delete ${person.label}` }),
    ],
  ];
}

/** The closest first: the ID itself, then one that has it as a whole word or number, as P001 has 1, then the rest. */
function matching(people, typed) {
  const wanted = typed.normalize("NFKC").trim().toLowerCase();
  if (!wanted) return people;
  const bare = (part) => part.replace(/^0+(?=\d)/, "");
  const distance = ({ label }) => {
    const id = label.toLowerCase();
    const hasPart = id.match(/\d+|\p{L}+/gu)?.map(bare).includes(bare(wanted));
    return [id === wanted, hasPart, id.startsWith(wanted), id.includes(wanted)].indexOf(true);
  };
  const { compare } = new Intl.Collator([], { numeric: true });
  return people.filter((person) => distance(person) >= 0).sort((a, b) => distance(a) - distance(b) || compare(a.label, b.label));
}

const withoutConsent = (people, hosted) => [
  html("h2", {}, "No consent yet"),
  html("p", { class: "soft" }, "They did what comes before the consent page. Until they agree, they are not counted or exported."),
  table(HEADINGS, people.map((person) => row(person, hosted))),
];

function tilesOf({ participants: everyone, conditions, free_bytes }) {
  const total = (name) => everyone.reduce((sum, person) => sum + person[name], 0).toLocaleString();
  const counts = Object.entries(conditions).map(([name, count]) => `${name}: ${count}`);
  return [
    tile(everyone.length.toLocaleString(), ["Participants", ...counts].join(" · ")),
    tile(everyone.filter((person) => person.finished).length.toLocaleString(), "Finished"),
    tile(total("takes"), "Takes"),
    tile(total("flagged"), "Flagged"),
    tile(`${(free_bytes / 2 ** 30).toFixed(1)} GB`, "Free on the disk"),
  ];
}

export async function participantsView(options, signal) {
  let study = await call("GET", "participants");
  let asked = Number(options.page ?? 0);
  const search = html("input", { type: "search", value: options.find, placeholder: "Find an ID", "aria-label": "Find an ID", oninput: () => turnTo(0) });
  const [tiles, list, waiting] = ["tiles", "", "apart"].map((name) => html("div", { class: name }));

  function turnTo(page) {
    asked = page;
    rememberAddress("participants", { find: search.value, page });
    fill();
  }
  function fill() {
    const found = matching(study.participants, search.value);
    const page = asked * PAGE < found.length ? asked : 0;
    const rows = found.slice(page * PAGE, (page + 1) * PAGE).map((person) => row(person, study.hosted));
    const whenEmpty = study.participants.length ? "No ID matches." : "Nobody has taken part yet.";
    tiles.replaceChildren(...tilesOf(study));
    list.replaceChildren(...present([table(HEADINGS, rows, whenEmpty), pager(page, PAGE, found.length, turnTo)]));
    waiting.replaceChildren(...present([study.without_consent.length > 0 && withoutConsent(study.without_consent, study.hosted)]));
  }
  async function refresh() {
    const latest = await call("GET", "participants");
    const people = ({ participants, without_consent }) => JSON.stringify([participants, without_consent]);
    const hasChanged = people(latest) !== people(study); // redrawing would take the focus from a link
    study = latest;
    if (hasChanged) fill();
  }

  fill();
  return [
    html("div", { class: "row spread" }, html("div", {}, html("h1", {}, study.title), html("p", { class: "soft" }, study.folder)), search),
    study.warning && html("p", { class: "warning" }, study.warning),
    study.outdated > 0 && rescoreOffer(study.outdated, signal),
    tiles,
    study.hosted && [await takingPartNow(signal, refresh), html("h2", {}, "Everyone")],
    list,
    waiting,
  ];
}

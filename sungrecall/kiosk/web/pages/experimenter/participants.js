import { html, present } from "../common/dom.js";
import { button, openDialog, pager, table, when } from "./parts.js";
import { call, request } from "./server.js";

const PAGE = 50;

const tile = (value, label) => html("div", { class: "card tile" }, html("b", {}, value), html("span", {}, label));

function progress({ progress: steps }) {
  if (!steps) return html("span", { class: "chip good" }, "Finished");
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
    html("p", {}, "All their answers, scores and recordings go, and can’t be brought back. Exports and copies made earlier are not touched."),
    html("label", {}, "Type the ID to confirm", html("input", { oninput, autocomplete: "off" })),
    html("div", { class: "row" }, button("Cancel", () => dialog.close()), confirm),
  );
}

function row(person) {
  const takes = `#takes?participant=${person.id}`;
  return [
    html("a", { href: takes }, person.label),
    person.condition ?? "–",
    person.session,
    when(person.started),
    progress(person),
    person.takes,
    person.flagged ? html("a", { class: "chip fault", href: `${takes}&flagged=true` }, person.flagged) : "–",
    button("Delete", () => withdraw(person), { class: "plain", "aria-label": `Delete ${person.label}` }),
  ];
}

export async function participantsView() {
  const study = await call("GET", "participants");
  const everyone = study.participants;
  const total = (name) => everyone.reduce((sum, person) => sum + person[name], 0).toLocaleString();
  const search = html("input", { type: "search", placeholder: "Find an ID", "aria-label": "Find an ID", oninput: () => turnTo(0) });
  const list = html("div");
  function turnTo(page) {
    const found = everyone.filter(({ label }) => label.toLowerCase().includes(search.value.trim().toLowerCase()));
    const headings = ["ID", "Condition", "#Session", "Started", "Progress", "#Takes", "#Flagged", "#"];
    const rows = found.slice(page * PAGE, (page + 1) * PAGE).map(row);
    const whenEmpty = everyone.length ? "No ID matches." : "Nobody has taken part yet.";
    list.replaceChildren(...present([table(headings, rows, whenEmpty), pager(page, PAGE, found.length, turnTo)]));
  }
  turnTo(0);
  const conditions = Object.entries(study.conditions).map(([name, count]) => `${name}: ${count}`);
  return [
    html("div", { class: "row spread" }, html("div", {}, html("h1", {}, study.title), html("p", { class: "soft" }, study.folder)), search),
    study.warning && html("p", { class: "warning" }, study.warning),
    html(
      "div",
      { class: "tiles" },
      tile(everyone.length.toLocaleString(), ["Participants", ...conditions].join(" · ")),
      tile(everyone.filter((person) => !person.progress).length.toLocaleString(), "Finished"),
      tile(total("takes"), "Takes"),
      tile(total("flagged"), "Flagged"),
      tile(`${(study.free_bytes / 2 ** 30).toFixed(1)} GB`, "Free on the disk"),
    ),
    list,
  ];
}

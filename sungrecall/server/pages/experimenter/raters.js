// The scale and the sample that human raters get, and their links.

import { html } from "../common/dom.js";
import { attempt, button, openDialog, table } from "./parts.js";
import { call, request } from "./server.js";

const USUAL_SIZE = 50;
const FIELDS = { question: "The question", lowest: "Lowest rating (the worst)", low_label: "Its label", highest: "Highest rating (the best)", high_label: "Its label" };

const showAgain = () => dispatchEvent(new Event("hashchange"));
const submitted = (action) => (event) => {
  event.preventDefault();
  attempt(() => action(Object.fromEntries(new FormData(event.target))));
};

async function giveLink(name, origin) {
  const { token } = await call("POST", "rating/raters", { name });
  const link = html("input", { readonly: true, value: `${origin ?? location.origin}/rate#${token}` });
  const reach = origin || location.protocol === "https:" ? "" : " It works on this computer only.";
  const dialog = openDialog(
    "ask",
    html("h2", {}, `The link for ${name}`),
    html("label", {}, `Copy it now, as it is shown only once. Whoever has it can hear the sample.${reach}`, link),
    html("div", { class: "row" }, button("Close", () => dialog.close())),
  );
  dialog.addEventListener("close", showAgain);
  link.select();
}

function remove({ name, rated }) {
  const confirm = async () => {
    await request("DELETE", "rating/raters", { name });
    showAgain();
  };
  const dialog = openDialog(
    "ask",
    html("h2", {}, `Remove ${name}?`),
    html("p", {}, `Their link stops working, and their ratings (${rated}) are deleted for good.`),
    html("div", { class: "row" }, button("Cancel", () => dialog.close()), button("Remove for good", confirm, { class: "danger" })),
  );
}

function sampleForm({ scale, size, has_begun }) {
  const field = ([name, label]) =>
    html("label", {}, label, html("input", { name, value: scale[name], type: typeof scale[name] === "number" ? "number" : "text", readonly: has_begun }));
  const draw = async ({ size: wanted, ...chosen }) => {
    await request("PUT", "rating", { scale: chosen, size: Number(wanted) });
    showAgain();
  };
  return html("form", { class: "card apart", onsubmit: submitted(draw) },
    html("h2", {}, size ? `The sample has ${size.toLocaleString()} takes` : "The scale and the sample"),
    html("p", { class: "soft" }, "Takes are drawn at random, evenly over the participants. Once rating has begun the scale is fixed, and the sample can only grow."),
    html("div", { class: "fields" },
      Object.entries(FIELDS).map(field),
      html("label", {}, "Takes to rate", html("input", { name: "size", type: "number", min: 1, value: size || USUAL_SIZE })),
    ),
    html("button", { class: size ? "" : "primary" }, has_begun ? "Enlarge the sample" : "Draw the sample"),
  );
}

export async function ratersView() {
  const rating = await call("GET", "rating");
  const row = (rater) => [
    rater.name,
    `${rater.rated} of ${rating.size}`,
    [button("New link", () => giveLink(rater.name, rating.origin), { class: "plain" }), button("Remove", () => remove(rater), { class: "plain" })],
  ];
  const add = ({ name }) => {
    if (rating.raters.some((rater) => rater.name === name.trim())) throw new Error("There is a rater of that name already.");
    return giveLink(name, rating.origin);
  };
  return [
    html("h1", {}, "Raters"),
    html("p", { class: "soft" }, "They hear the model and the take, and see nothing of the participant, the condition or the score. Their agreement is under Results."),
    html("div", { class: "columns" },
      sampleForm(rating),
      rating.size > 0 && html("div", { class: "apart" },
        table(["Rater", "#Rated", "#"], rating.raters.map(row), "There are no raters yet."),
        html("form", { class: "row", onsubmit: submitted(add) },
          html("input", { name: "name", required: true, "aria-label": "A rater’s name", placeholder: "A rater’s name", autocomplete: "off" }),
          html("button", { class: "primary" }, "Add a rater"),
        ),
      ),
    ),
  ];
}

// Prolific frees a place, and holds nothing against the person, only if they return a study that they can't finish.

import { html } from "../common/dom.js";
import { text } from "./texts.js";

export const adviceToReturn = () => /[?&]prolific_pid=/i.test(location.search) && html("p", { class: "lead" }, text("return_on_prolific"));

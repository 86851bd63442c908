import { actions, button, documentPage, show } from "../screen.js";
import { text } from "../texts.js";

export default (step, answer) =>
  new Promise((resolve) => {
    show("instructions", documentPage(step), actions(button(text("continue"), () => resolve(true))));
  }).then(answer);

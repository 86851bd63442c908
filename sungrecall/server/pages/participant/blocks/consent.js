import { actions, button, documentPage, quietButton, show } from "../screen.js";
import { text } from "../texts.js";

// Neither button has the focus, so that agreeing is never a slip of the finger.
export default (step, answer) =>
  new Promise((resolve) => {
    const agree = button(text("agree"), () => resolve(true), { class: "primary" });
    show("consent", documentPage(step), actions(agree, quietButton(text("decline"), () => resolve(false))));
  }).then(answer);

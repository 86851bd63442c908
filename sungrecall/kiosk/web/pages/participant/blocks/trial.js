// Listen, then sing: recall, practice and long notes.

import { microphoneStep } from "../singing.js";

export default microphoneStep({});

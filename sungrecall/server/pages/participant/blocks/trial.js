// Listen, then sing: every kind of trial but the sing-along.

import { microphoneStep } from "../singing.js";

export default microphoneStep({});

import { microphoneStep } from "../singing.js";

export default microphoneStep({ along: true });

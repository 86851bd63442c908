import { microphoneStep } from "../singing.js";

export default microphoneStep({ picture: "range", success: "range_found" });

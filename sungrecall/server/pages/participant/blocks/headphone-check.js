import { microphoneStep } from "../singing.js";

export default microphoneStep({ picture: "listen", success: "headphone_check_passed" });

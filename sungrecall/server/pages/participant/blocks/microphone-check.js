import { microphoneStep } from "../singing.js";

export default microphoneStep({ introduction: "check", picture: "sing", success: "check_passed" });

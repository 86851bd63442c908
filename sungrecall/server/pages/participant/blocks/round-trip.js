import { microphoneStep } from "../singing.js";

export default microphoneStep({ picture: "listen", success: "round_trip_found" });

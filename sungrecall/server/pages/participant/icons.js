import { svg } from "../common/dom.js";

const PATHS = {
  listen: "M4 15v-3a8 8 0 0 1 16 0v3M4 14h2.5a1 1 0 0 1 1 1v4a1 1 0 0 1-1 1H6a2 2 0 0 1-2-2zM20 14h-2.5a1 1 0 0 0-1 1v4a1 1 0 0 0 1 1h.5a2 2 0 0 0 2-2z",
  sing: "M12 3a3 3 0 0 0-3 3v5a3 3 0 0 0 6 0V6a3 3 0 0 0-3-3zM6 11a6 6 0 0 0 12 0M12 17v4M9 21h6",
  quiet: "M9 6v12M15 6v12",
  retain: "M7 3h10M7 21h10M8 3v3a4 4 0 0 0 8 0V3M8 21v-3a4 4 0 0 1 8 0v3M12 10v4",
  wait: "M6 12h.01M12 12h.01M18 12h.01",
  low: "M12 4v16M6 14l6 6 6-6",
  high: "M12 20V4M6 10l6-6 6 6",
  range: "M12 3v18M8 7l4-4 4 4M8 17l4 4 4-4",
  melody: "M9 17.5V6l10-2v11.5M9 17.5a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0zM19 15.5a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0z",
  speaker: "M4 9.5v5h3.5L12 18.5v-13L7.5 9.5zM15.5 9a4 4 0 0 1 0 6M18 6.5a7.5 7.5 0 0 1 0 11",
  done: "M5 13l4.5 4.5L19 7",
  again: "M19 12a7 7 0 1 1-2.5-5.4M17.5 3v4.2h-4.2",
  alert: "M12 5v9M12 19h.01",
};

export const icon = (name) =>
  svg("svg", { class: `icon ${name}`, viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));

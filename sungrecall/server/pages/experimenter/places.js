// The address says what a view shows, and each entry in the browser's history keeps how far it was scrolled.

const scrolled = new Map();
let entry = null;

history.scrollRestoration = "manual"; // the browser would do it before the view has been fetched

export const address = (name, options) =>
  `#${name}?${new URLSearchParams(Object.entries(options).filter(([, value]) => value))}`.replace(/\?$/, "");

/** For a view that has changed what it shows by itself, so that Back finds it as it was left. */
export const rememberAddress = (name, options) => history.replaceState(history.state, "", address(name, options));

/** Swaps the view with `replace`. A new entry opens at the top, and an earlier one where it was left. */
export function arrive(replace) {
  scrolled.set(entry, scrollY);
  entry = history.state ?? crypto.randomUUID();
  history.replaceState(entry, "");
  replace();
  scrollTo(0, scrolled.get(entry) ?? 0);
}

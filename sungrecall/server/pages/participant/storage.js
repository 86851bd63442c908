// What the page keeps over a reload. Nothing here says where the visit is: only the server knows that.

/** For this tab alone. No setting of a browser blocks it. */
export const inTab = {
  get: (name) => history.state?.[name] ?? null,
  set: (name, value) => history.replaceState({ ...history.state, [name]: value }, ""),
};

/** For the whole browser or, where its storage is blocked or full, for the tab. Null takes a value away. */
export const inBrowser = {
  get(name) {
    try {
      return localStorage.getItem(name) ?? inTab.get(name);
    } catch {
      return inTab.get(name);
    }
  },
  set(name, value) {
    try {
      if (value === null) localStorage.removeItem(name);
      else localStorage.setItem(name, value);
      inTab.set(name, null);
    } catch {
      inTab.set(name, value);
    }
  },
};

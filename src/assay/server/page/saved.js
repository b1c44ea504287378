// What the browser remembers. The server lists no conversations: only who holds an id can read one.

const PREFIX = "assay.v1.";

/** Where storage is full or switched off, a value lasts until the page is closed. */
function slot(storage, name, initial) {
  let unsaved;
  return {
    get() {
      try {
        return unsaved ?? JSON.parse(window[storage].getItem(PREFIX + name)) ?? initial;
      } catch {
        return initial;
      }
    },
    set(value) {
      try {
        window[storage].setItem(PREFIX + name, JSON.stringify(value));
        unsaved = undefined;
      } catch {
        unsaved = value;
      }
    },
  };
}

export const saved = {
  conversations: slot("localStorage", "conversations", []), // {id, title, subjects, time}, the latest first
  language: slot("localStorage", "language", ""),
  theme: slot("localStorage", "theme", ""),
  current: slot("sessionStorage", "current", ""), // Each tab has its own.
  place: slot("sessionStorage", "place", {}),
  draft: slot("sessionStorage", "draft", ""),
  key: slot("sessionStorage", "key", ""),
};

// All that the reader has chosen is in the address: #/NAME?screen=&range=&since=&until=&q=&story= and the like.

import { withQuery } from "./api.js";

export function route() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/s);
  const parameters = Object.fromEntries(new URLSearchParams(query));
  try {
    return { ...parameters, name: decodeURIComponent(path) };
  } catch {
    return { ...parameters, name: path };
  }
}

/** The address of the present view with some choices changed. `null` drops one. */
export function link(changes, from = route()) {
  const { name, ...parameters } = { ...from, ...changes };
  return withQuery(`#/${encodeURIComponent(name)}`, parameters);
}

export const go = (changes, from) => location.assign(link(changes, from));

/** As `go`, but leaves no step for the Back button. */
export const correct = (changes, from) => location.replace(link(changes, from));

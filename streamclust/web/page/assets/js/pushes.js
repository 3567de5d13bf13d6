// The server pushes a front page whenever a subscription changes. The page takes that as its cue to refresh.

import { at } from "./api.js";

let stream = null;

/** Follows one subscription, or none: a browser has only six connections to a server, so a hidden tab lets go. */
export function follow(name, onChange) {
  if (stream && stream.name === name && stream.readyState !== EventSource.CLOSED) return;
  stream?.close();
  stream = null;
  if (!name) return;
  stream = Object.assign(new EventSource(at(name, "/events", { pages: true })), { name });
  stream.addEventListener("page", onChange);
}

// The front pages that the server pushes.

import { at } from "./api.js";
import { showFrontPage } from "./board.js";
import { showMatched } from "./subscriptions.js";

let stream = null;

/** Follows one subscription, or none: a browser has only six connections to a server, so a hidden tab lets go. */
export function follow(name) {
  if (stream && stream.name === name && stream.readyState !== EventSource.CLOSED) return;
  stream?.close();
  stream = null;
  if (!name) return;
  stream = Object.assign(new EventSource(at(name, "/events", { pages: true })), { name });
  stream.addEventListener("page", (event) => {
    const page = JSON.parse(event.data);
    showFrontPage(page);
    showMatched(page);
  });
}

// Keeps the page current: front pages are pushed, and all else is fetched on a change of view and on a timer.

import { ApiError, at } from "./api.js";
import { refreshBoard, showFrontPage } from "./board.js";
import { icon } from "./dom.js";
import "./edits.js";
import { clock } from "./format.js";
import "./keys.js";
import { showOutage } from "./notices.js";
import { link } from "./route.js";
import { showStories } from "./story-list.js";
import { refreshStory } from "./story-view.js";
import {
  chosenSubscription,
  loadSubscriptions,
  showMatched,
  showState,
  showSubscriptions,
} from "./subscriptions.js";
import { showToolbar } from "./toolbar.js";

const REFRESH_MS = 3000;
let stream = null;
let timer;
let turn = 0;
let lostAt = null;
let boardAddress = null;

/** A browser has only six connections to a server, so a hidden tab gives its stream up. */
function follow(name) {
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

async function refresh(now = false) {
  const mine = ++turn;
  clearTimeout(timer);
  try {
    await loadSubscriptions();
    lostAt = null;
    showOutage(null);
    const chosen = chosenSubscription();
    follow(document.hidden ? undefined : chosen?.name);
    await Promise.all([chosen && refreshBoard(now), refreshStory()]);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (error.status !== 404) report(error); // a removed subscription shows as such at the next refresh
  } finally {
    if (mine === turn && !document.hidden) timer = setTimeout(refresh, REFRESH_MS);
  }
}

function report(error) {
  if (!error.isOutage) return showOutage(error.message);
  lostAt ??= Date.now() / 1000;
  showState("lost");
  showOutage(`${error.message}. Nothing has been updated since ${clock(lostAt)}; trying again.`);
}

function navigate() {
  showToolbar();
  if (boardAddress !== null) showSubscriptions();
  showStories();
  const [before, now] = [boardAddress, (boardAddress = link({ story: null }))];
  if (before === now) refreshStory();
  else refresh();
}

for (const element of document.querySelectorAll("[data-icon]")) element.prepend(icon(element.dataset.icon));
addEventListener("hashchange", navigate);
addEventListener("edited", () => refresh(true));
document.addEventListener("visibilitychange", () => (document.hidden ? follow() : refresh(true)));
navigate();

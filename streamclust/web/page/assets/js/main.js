// Opens the screen that the address names, and keeps it current.

import { get } from "./api.js";
import { $, el } from "./dom.js";
import { ApiError } from "./errors.js";
import { clock } from "./format.js";
import { showFrame } from "./frame.js";
import "./keys.js";
import "./labels.js";
import { showEmpty, showOutage } from "./notices.js";
import { follow } from "./pushes.js";
import { link, route } from "./route.js";
import { chosenScreen, screens } from "./screens.js";
import "./screens/index.js";
import "./sign-out.js";
import { showStories } from "./story-list.js";
import { refreshStory } from "./story-view.js";
import { chosenSubscription, loadSubscriptions, showState } from "./subscriptions.js";
import { words } from "./words.js";

const say = words({
  problem: ["This cannot be shown", "Это не удаётся показать"],
  outage: [
    "{reason} Nothing has been updated since {time}; trying again.",
    "{reason} Данные не обновлялись с {time}; пробуем снова.",
  ],
});
const REFRESH_MS = 3000;
const SOONEST_MS = 750; // between two refreshes, while the server pushes changes
let opened = {}; // the screen, its subscription's name, its `refresh`, and whether that has succeeded
let address = null; // without the open story, which stands beside any screen
let timer;
let turn = 0;
let lostAt = null;
let endedAt = null; // when the last refresh ended, or null while one is under way
let pause = SOONEST_MS; // a slow server is asked less often
let hasChanged = false; // since the last refresh began

/** `asked` is false for the timer's refreshes, and true for those that the reader caused. */
async function refresh(asked = true) {
  const [mine, began] = [++turn, performance.now()];
  // A refresh that a later one has overtaken never goes on, so it cannot draw an older answer.
  const latest = (promise) => promise.finally(() => mine === turn || new Promise(() => {}));
  clearTimeout(timer);
  [endedAt, hasChanged] = [null, false];
  if (asked) opened.isCurrent = false;
  try {
    await latest(loadSubscriptions());
    if (link({ story: null }) !== address) return; // it has just changed, and `navigate` is about to run
    const { screen, isCurrent } = opened;
    follow(document.hidden ? undefined : chosenSubscription()?.name, noteChange);
    const isDue = (screen.shared || chosenSubscription()) && (screen.live || !isCurrent);
    const hasDrawnStory = isDue && (await latest(opened.refresh(route(), (at) => latest(get(at)))));
    if (!hasDrawnStory) await latest(refreshStory());
    opened.isCurrent = true;
    report(null);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    report(error);
  } finally {
    if (mine === turn) {
      endedAt = performance.now();
      pause = Math.min(REFRESH_MS, Math.max(SOONEST_MS, 4 * (endedAt - began)));
      planRefresh();
    }
  }
}

function planRefresh() {
  if (endedAt === null || document.hidden) return;
  clearTimeout(timer);
  timer = setTimeout(refresh, endedAt + (hasChanged ? pause : REFRESH_MS) - performance.now(), false);
}

/** Only the stories follow every change. The other screens count whole days, and cost the server more. */
function noteChange() {
  hasChanged = opened.screen === screens[0];
  planRefresh();
}

function report(error) {
  lostAt = error?.isOutage ? (lostAt ?? Date.now() / 1000) : null;
  if (lostAt) showState("lost");
  showOutage(lostAt && say("outage", { reason: error.message, time: clock(lostAt) }));
  showEmpty(
    $("#problem"),
    error && !lostAt && { icon: "warning", title: say("problem"), text: error.message },
  );
}

function navigate() {
  const screen = chosenScreen();
  const name = screen.shared ? null : route().name;
  showFrame();
  if (lostAt) showState("lost");
  if (screen !== opened.screen || name !== opened.name) open(screen, name);
  showStories(); // whose rows mark the open story
  refreshStory();
  const before = address;
  address = link({ story: null });
  if (address !== before) refresh();
  else noteChange(); // a story was opened, and its row may be older than its panel
}

function open(screen, name) {
  const root = el("div.screen", { id: `${screen.id}-screen` });
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close(); // it was about the screen before
  $(".screen").replaceWith(root);
  showEmpty($("#problem"), null);
  if (opened.screen) {
    scrollTo({ top: 0 });
    $("#name").focus({ preventScroll: true });
  }
  opened = { screen, name, refresh: screen.open(root, name) };
}

addEventListener("hashchange", navigate);
addEventListener("edited", () => refresh());
document.addEventListener("visibilitychange", () => (document.hidden ? follow() : refresh(false)));
navigate();

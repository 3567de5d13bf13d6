// The ranked list. Counts follow the stream at once, but rows move only while nobody is reading them.

import { $ } from "./dom.js";
import { route } from "./route.js";
import { drawRow, newRow } from "./story-row.js";
import { words } from "./words.js";

const say = words({
  added: ["{n} new {n|story|stories}", "{n} {n|новый сюжет|новых сюжета|новых сюжетов}"],
  update: ["Update the ranking", "Обновить порядок"],
});
const CALM_MS = 3000; // the least time between two rearrangements
const list = $("#stories");
const pill = $("#held button");
const rows = new Map(); // story id -> {item, story, headline}, in the order shown
let latest = [];
let arrangedAt = 0;
let touchedAt = 0;

export const shownStories = () => [...rows.values()].map((row) => row.story);

/** `now` rearranges whatever the reader is doing: it is for changes that they asked for. */
export function showStories(stories = latest, now = false) {
  latest = stories;
  const wanted = route().order
    ? stories.map((story) => ({ story, related: false }))
    : byMacroCluster(stories);
  const byId = new Map(stories.map((story) => [story.id, story]));
  // While a backlog is read, most rows may leave the ranking at once, and a list of faded rows is of no use.
  const isStale = [...rows.keys()].filter((id) => !byId.has(id)).length > rows.size / 2 && !route().story;
  const settled = !rows.size || isStale || (!isBeingRead() && performance.now() - arrangedAt > CALM_MS);
  if (now || (settled && differs(wanted))) arrange(wanted);

  for (const [id, row] of rows) {
    row.story = byId.get(id) ?? row.story;
    row.item.classList.toggle("gone", !byId.has(id));
    drawRow(row.item, row.story, row.headline);
  }
  const added = stories.filter((story) => !rows.has(story.id)).length;
  pill.hidden = !(isBeingRead() && differs(wanted));
  $("span", pill).textContent = added ? say("added", { n: added }) : say("update");
}

/** A macro-cluster stands where its best story does. A lone message is not lifted above real stories. */
function byMacroCluster(stories) {
  const groups = [...Map.groupBy(stories, (story) => (story.size > 1 ? story.macro : story)).values()];
  return groups.flatMap((group) => group.map((story, index) => ({ story, related: index > 0 })));
}

function differs(wanted) {
  const shown = [...rows].map(([id, { headline, item }]) => [
    id,
    headline,
    item.classList.contains("related"),
  ]);
  return `${shown}` !== `${wanted.map(({ story, related }) => [story.id, story.headline, related])}`;
}

function isBeingRead() {
  const pointedAt = matchMedia("(hover: hover)").matches && list.matches(":hover");
  const touched = touchedAt && performance.now() - touchedAt < 2 * CALM_MS;
  return Boolean(
    pointedAt || touched || list.querySelector(":focus-visible") || scrollY > 40 || route().story,
  );
}

function arrange(wanted) {
  const before = new Map([...rows].map(([id, { item }]) => [id, { item, top: item.offsetTop }]));
  const focused = list.contains(document.activeElement) && document.activeElement;
  rows.clear();
  for (const { story, related } of wanted) {
    const item = before.get(story.id)?.item ?? newRow(story.id);
    item.classList.toggle("related", related);
    rows.set(story.id, { item, story, headline: story.headline });
    drawRow(item, story, story.headline);
  }
  list.replaceChildren(...[...rows.values()].map((row) => row.item));
  if (focused) focused.focus({ preventScroll: true });
  arrangedAt = performance.now();
  if (before.size && !matchMedia("(prefers-reduced-motion)").matches) glide(before);
}

function glide(before) {
  for (const [id, { item }] of rows) {
    const shift = before.get(id)?.top - item.offsetTop;
    const from = Math.abs(shift) < 400 ? { translate: `0 ${shift}px` } : { opacity: 0 };
    if (shift !== 0) item.animate([{ ...from, offset: 0 }], { duration: 400, easing: "ease-out" });
  }
}

list.addEventListener("touchstart", () => (touchedAt = performance.now()), { passive: true });
pill.onclick = () => {
  showStories(latest, true);
  scrollTo({ top: 0 });
};
setInterval(() => showStories(), 1000);

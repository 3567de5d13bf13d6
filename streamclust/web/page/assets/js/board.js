// One subscription's stories and chart, for the time range and search that the reader chose.

import { at } from "./api.js";
import { barsThatFit, drawChart, stress } from "./chart.js";
import { colourLeaders, colourOf, forgetColours } from "./colours.js";
import { $, redraw } from "./dom.js";
import { count, duration, moment, number, period } from "./format.js";
import { showEmpty } from "./notices.js";
import { inSteps, rangeName, rangeOf, recentRange } from "./ranges.js";
import { go, link, route } from "./route.js";
import { shownStories, showStories } from "./story-list.js";
import { showToolbar } from "./toolbar.js";

const chart = $("#volume .chart");
const withOthers = $("#volume input");
let shown = {}; // the view that the list holds
let span = null;
let wasEdited = false;

const keyOf = (view) => link({ story: null }, view);
const isFrontPage = (view) => rangeName(view) === "now" && !view.q && !view.hidden;

export const chosenRange = () => span && rangeOf(route(), span);

/** The API's parameters for the stories of the present view. */
export function selection(view = route()) {
  const range = ["now", "all"].includes(rangeName(view)) ? {} : chosenRange();
  return { ...range, q: view.q, hidden: view.hidden && true, recent: rangeName(view) === "now" };
}

/** Takes a front page that the server pushed. */
export function showFrontPage(page) {
  const view = route();
  if (page.subscription === view.name && isFrontPage(view) && keyOf(view) === keyOf(shown)) list(view, page);
}

export function clearBoard() {
  [shown, span] = [{}, null];
  showStories([], true);
  showEmpty($("#no-stories"), null);
  showIncomplete(null);
  redraw(chart, null, () => null);
}

export async function refreshBoard(view, load) {
  const ask = (path, parameters) => load(at(view.name, path, parameters));
  const now = wasEdited;
  wasEdited = false;
  showToolbar(view, span);
  $("#stories").classList.toggle("loading", keyOf(view) !== keyOf(shown));

  // The front page is ready-made, so it need not wait for the server to load the messages.
  if (isFrontPage(view)) list(view, await ask("/headlines"), now);
  span = await ask("/span");
  showToolbar(view, span);
  if (!isFrontPage(view)) {
    try {
      list(view, await ask("/stories", selection(view)), now);
    } catch (error) {
      if (error.status !== 422) throw error;
      list(view, { stories: [], problem: error.message }, true);
    }
  }
  if (!span) return;

  const leaders = colourLeaders(shownStories().toSorted((a, b) => b.score - a.score));
  const range = isFrontPage(view) ? recentRange(span, leaders) : rangeOf(view, span);
  const story = leaders.map(({ id }) => id);
  drawVolume(await ask("/volume", { ...inSteps(range, barsThatFit(chart)), story }), range, leaders);
}

function list(view, page, now = false) {
  const changed = keyOf(view) !== keyOf(shown);
  if (changed) forgetColours();
  shown = view;
  showStories(page.stories, now || changed);
  $("#stories").classList.remove("loading");
  $("#volume").hidden = page.matched === 0;
  showIncomplete(page.incomplete);
  $("#list-title").textContent = view.q
    ? `Stories that mention “${view.q}”`
    : view.hidden
      ? "Muted stories, spam and chatter"
      : "Top stories";
  showEmpty($("#no-stories"), shownStories().length ? null : whyEmpty(view, page));
}

function showIncomplete(missing) {
  $("#incomplete").hidden = !missing;
  if (!missing) return;
  const { until, expired, too_old: tooOld, earlier_query: earlierQuery } = missing;
  $("#incomplete").textContent = [
    `Messages up to ${moment(until)} are incomplete.`,
    expired && `Counted, but no longer kept: ${number(expired)}.`,
    tooOld && `Too old to be kept or counted: ${number(tooOld)}.`,
    earlierQuery && "Some counts were made under an earlier query.",
  ]
    .filter(Boolean)
    .join(" ");
}

function whyEmpty(view, page) {
  const state = (icon, title, text) => ({ icon, title, text });
  if (page.problem) return state("warning", "That cannot be searched for", page.problem);
  if (!page.matched)
    return state(
      "inbox",
      "Waiting for the first message",
      "Nothing has matched the query yet. Stories will appear here by themselves.",
    );
  if (view.q)
    return state(
      "search",
      "Nothing found",
      "No story in this time has a message that matches. Try fewer words or a longer range.",
    );
  if (view.hidden)
    return state("mute", "Nothing is hidden", "Stories that you mute are kept here, with spam and chatter.");
  if (rangeName(view) !== "now") return state("inbox", "No stories in this time", "Try a longer range.");
  return state(
    "inbox",
    "No stories yet",
    `${count(page.matched, "message")} matched so far, but none make a story.`,
  );
}

function drawVolume(volume, range, leaders) {
  const series = leaders.map(({ id, headline }, row) => ({
    id,
    label: headline,
    colour: colourOf(id),
    counts: volume.stories[row].counts,
  }));
  const others = { label: "Everything else", counts: volume.others };
  const onRange = (since, until) => go({ range: null, since, until });
  withOthers.onchange = () =>
    drawChart(chart, volume, withOthers.checked || !series.length ? [...series, others] : series, onRange);
  withOthers.onchange();
  $("#volume h2").textContent =
    `Messages per ${duration((volume.until - volume.since) / volume.others.length)}`;
  $("#volume header p").textContent = period(range.since, range.until);
  showStories();
}

addEventListener("edited", () => (wasEdited = true));
$("#stories").onpointerover = $("#stories").onpointerleave = (event) =>
  stress(chart, event.target.closest("li")?.dataset.id);

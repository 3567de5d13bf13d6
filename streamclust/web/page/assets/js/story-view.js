// The panel of one story, which shows the selected messages of it.

import { at, get } from "./api.js";
import { barsThatFit, drawChart, unchartedText } from "./chart.js";
import { $, redraw } from "./dom.js";
import { ApiError } from "./errors.js";
import { showMessages } from "./messages.js";
import { showEmpty } from "./notices.js";
import { inSteps } from "./ranges.js";
import { correct, go, route } from "./route.js";
import { isTimed, selectionOf } from "./selection.js";
import { facts, hasEnded, lineageOf, origin, rankings } from "./story-facts.js";
import { shownStories } from "./story-list.js";
import { toneSeries } from "./tone.js";
import { words } from "./words.js";

const say = words({
  notLoaded: ["This story cannot be shown", "Этот сюжет не удаётся показать"],
  mute: ["Mute", "Скрыть"],
  unmute: ["Unmute", "Вернуть"],
  notSpam: ["Not spam", "Не спам"],
  unvouch: ["Leave it to the spam filter", "Оставить решение спам-фильтру"],
});
const LEAST_SECONDS = 1800; // that a timeline spans, or a burst would be one bar as wide as the panel
const panel = $("#story");
let opened = null; // {name, id, opener}, and once it has loaded, the `story` and its `selection`
let turn = 0;

export const shownPanel = () => opened;
export const openStory = () => opened?.story;

/** The parameters with which the API's overview counts the open story too. */
export function panelParameters(selection) {
  if (!opened?.story) return {};
  const { start, end, steps } = barsOf(opened.story, selection);
  return { open: opened.id, open_start: start, open_end: end, open_steps: steps };
}

/** Draws the story that the address names. It asks the server, unless the overview has `counted` that story. */
export async function refreshStory(counted) {
  const view = route();
  const { name, story: id } = view;
  if (counted && `${counted.id}` !== id) return; // the reader has opened another one meanwhile
  const mine = ++turn;
  if (!id) return close();
  if (opened?.name !== name || opened?.id !== id) open(name, id);
  try {
    const { detail, timeline, selection } = counted ?? (await loadStory(view));
    if (mine !== turn) return;
    if (`${detail.story.id}` !== id) return correct({ story: detail.story.id }); // it was merged
    const listing = showMessages(view, selection);
    if (!opened.story) await listing; // or the messages of the story before would stand under this one
    if (mine === turn) draw(detail, timeline, selection);
    await listing;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (mine !== turn || (error.isOutage && opened.story)) return;
    showBody(null, { icon: "warning", title: say("notLoaded"), text: error.message });
  }
}

async function loadStory(view) {
  const ask = (path, parameters) => get(at(view.name, path, parameters));
  const selection = { ...selectionOf(view, isTimed(view) && (await ask("/span"))), hidden: null };
  const detail = await ask(`/stories/${encodeURIComponent(view.story)}`, selection);
  const timeline = await ask("/volume", { ...selection, ...barsOf(detail.story, selection), story: view.story });
  return { detail, timeline, selection };
}

/** The bars over the part of a story's life that is selected. */
function barsOf(story, selection) {
  const since = Math.max(story.first_seen, selection.since ?? -Infinity);
  const until = Math.max(since + LEAST_SECONDS, Math.min(story.last_seen, selection.until ?? Infinity));
  const bars = inSteps({ since, until }, barsThatFit(panel));
  return { start: bars.since, end: bars.until, steps: bars.steps };
}

function open(name, id) {
  const opener = panel.contains(document.activeElement) ? opened?.opener : document.activeElement;
  opened = { name, id, opener };
  showBody(null);
  showHeadline(shownStories().find((story) => `${story.id}` === id)?.headline);
  panel.hidden = false;
  panel.scrollTop = 0;
  $("#story-headline").focus();
}

function close() {
  if (!opened) return;
  const hadFocus = panel.contains(document.activeElement) || document.activeElement === document.body;
  panel.hidden = true;
  const places = [$(`#stories [data-id="${CSS.escape(opened.id)}"] a`), opened.opener, $("#name")];
  if (hadFocus) places.find((place) => place !== document.body && place?.checkVisibility())?.focus();
  opened = null;
}

const showHeadline = (text = "") => redraw($("#story-headline"), text, () => text);

function showBody(story, problem = null) {
  opened.story = story;
  $("#story-body").hidden = !story;
  $("#mute span").textContent = say(story?.hidden === "muted" ? "unmute" : "mute");
  for (const button of panel.querySelectorAll(".actions button")) button.disabled = !story || hasEnded(story);
  showEmpty($("#story-problem"), problem);
}

function draw({ story, sources, authors, lineage, undoable, strays }, volume, selection) {
  opened.selection = selection;
  showBody(story);
  showHeadline(story.headline);
  $("#unmerge").hidden = !undoable.length;
  $("#not-spam").hidden = !story.not_spam && !["spam", "chatter"].includes(story.hidden);
  $("#not-spam").textContent = say(story.not_spam ? "unvouch" : "notSpam");
  $("#messages").hidden = $("#story-origin").hidden = $("#story-lineage").hidden = hasEnded(story);
  redraw($("#story-facts"), [story, location.hash], () => facts(story));
  const [{ counts, tones }] = volume.stories;
  drawChart($(".chart", panel), volume, toneSeries(tones));
  $("#story-uncharted").textContent = unchartedText(counts.reduce((left, count) => left - count, story.size));
  redraw($("#story-origin"), [story.first_message, story.size, strays], () => origin(story, strays));
  redraw($("#story-sources"), [sources, authors], () => rankings(sources, authors));
  redraw($("#story-lineage"), [lineage, location.hash], () => lineageOf(story.id, lineage));
}

$("#close-story").onclick = () => go({ story: null });

// One subscription's stories, with the header and the chart that count the same messages.

import { at } from "./api.js";
import { forgetColours } from "./colours.js";
import { $ } from "./dom.js";
import { count, moment } from "./format.js";
import { showEmpty } from "./notices.js";
import { pager } from "./pager.js";
import { correct, go, link, route } from "./route.js";
import { isFiltered, isTimed, selectionOf } from "./selection.js";
import { shownStories, showStories } from "./story-list.js";
import { panelParameters, refreshStory } from "./story-view.js";
import { showSummary } from "./summary.js";
import { chosenSubscription, showMatched } from "./subscriptions.js";
import { orderOf, showCategories, showToolbar } from "./toolbar.js";
import { clearVolume, planVolume, showVolume } from "./volume.js";
import { words } from "./words.js";

const say = words({
  now: ["Happening now", "Происходит сейчас"],
  top: ["Top stories", "Главные сюжеты"],
  found: ["Stories that mention “{q}”", "Сюжеты по запросу «{q}»"],
  hidden: ["Muted stories, spam and chatter", "Скрытые сюжеты, спам и болтовня"],
  incomplete: ["Messages up to {time} are incomplete.", "Сообщения до {time} неполны."],
  expired: [
    "Those that have expired cannot be read or searched.",
    "Те, чей срок истёк, нельзя прочитать или найти.",
  ],
  tooOld: ["Too old to be kept or counted: {n}.", "Слишком старые, не сохранены и не учтены: {n}."],
  earlierQuery: [
    "Some counts were made under an earlier query.",
    "Часть сообщений подсчитана по прежнему запросу.",
  ],
  badSearch: ["That cannot be searched for", "Такой поиск невозможен"],
  waiting: ["Waiting for the first message", "Ждём первого сообщения"],
  waitingText: [
    "Nothing has matched the query yet. Stories will appear here by themselves.",
    "По запросу пока ничего не найдено. Сюжеты появятся здесь сами.",
  ],
  reading: ["Reading the earlier messages", "Читаем более ранние сообщения"],
  readingText: ["Stories will appear here as they are found.", "Сюжеты появятся здесь, как только найдутся."],
  notFound: ["Nothing found", "Ничего не найдено"],
  notFoundText: [
    "No message of this time matches. Try fewer words or filters, or a longer range.",
    "За это время подходящих сообщений нет. Уберите часть слов или фильтров либо расширьте период.",
  ],
  noneHidden: ["Nothing is hidden", "Ничего не скрыто"],
  noneHiddenText: [
    "Stories that you mute are kept here, with spam and chatter.",
    "Здесь хранятся скрытые вами сюжеты, а также спам и болтовня.",
  ],
  noneThen: ["No stories in this time", "За это время сюжетов нет"],
  noneThenText: ["Try a longer range.", "Попробуйте расширить период."],
  none: ["No stories yet", "Сюжетов пока нет"],
  noneText: [
    "{messages} matched so far, but none make a story.",
    "Пока найдено {messages}, но в сюжет они не складываются.",
  ],
});
const PAGE = 50; // stories, as on the front page
const pages = pager(PAGE, $("#list-title"), (offset) => go({ offset: offset || null }));
let shown = {}; // the view that the list holds, its `selection` and their `totals`
let span = null;
let wasEdited = false;

const keyOf = (view) => link({ story: null, chart: null }, view);
const isListed = (view) => Boolean(shown.view) && keyOf(view) === keyOf(shown.view);
const offsetOf = (view) => Math.max(0, Number.parseInt(view.offset) || 0);
const isLive = (view) => orderOf(view) === "recent" && !view.hidden && !isFiltered(view);
const isFrontPage = (view) => isLive(view) && !offsetOf(view);

export const shownBoard = () => shown;

export function clearBoard() {
  [shown, span] = [{}, null];
  showStories([], true);
  showEmpty($("#no-stories"), null);
  showIncomplete(null);
  showTotals(route(), {}, null);
  showCategories(route(), []);
  clearVolume();
  $("#list-title").textContent = "";
}

/** True if it has drawn the open story too. */
export async function refreshBoard(view, load) {
  const ask = (path, parameters) => load(at(view.name, path, parameters));
  showToolbar(view, span, shown.totals);
  if (!isListed(view)) showAsOutdated();

  // The front page is ready-made, so the first rows need not wait for the server to load the messages.
  if (!shown.view && isFrontPage(view)) list(view, await ask("/headlines"));
  const [latestSpan, { categories }] = await Promise.all([ask("/span"), ask("/categories")]);
  span = latestSpan;
  showCategories(view, categories);
  try {
    return await showOverview(view, ask);
  } catch (error) {
    if (error.isOutage || error.status === undefined) throw error;
    list(view, { stories: [], problem: error.message }); // such as a mistake in the search
    showTotals(view, {}, null);
    clearVolume();
  }
}

/**
 * The list, header, chart and panel are drawn from one answer, so they agree however fast messages come.
 * The chart is asked for the stories that lead so far. If that answer changes them, it is asked for once more.
 */
async function showOverview(view, ask, mayRepeat = true) {
  const [selection, isNew, plan] = [selectionOf(view, span), !isListed(view), span && planVolume(view, span)];
  const listing = { order: orderOf(view), offset: offsetOf(view), top: PAGE };
  const parameters = { ...selection, ...listing, ...plan?.parameters, ...panelParameters(selection) };
  const { page, volume, panel } = await ask("/overview", parameters);
  if (listing.offset && listing.offset >= page.totals.stories) return correct({ offset: null });
  list(view, page);
  showTotals(view, selection, page.totals);
  showMatched(page);
  if (!plan) clearVolume();
  else if (!isNew) showVolume(view, selection, plan, volume);
  if (panel) await refreshStory({ ...panel, selection, id: parameters.open });
  const isOutdated = plan && (isNew || plan.key !== planVolume(view, span).key);
  return isOutdated && mayRepeat ? showOverview(view, ask, false) : Boolean(panel);
}

/** Each part stays faded until it has the numbers of the new selection. */
function showAsOutdated() {
  for (const part of ["#totals", "#volume", "#stories"]) $(part).ariaBusy = "true";
  $("#export").disabled = true;
}

function list(view, page) {
  const isNew = !isListed(view);
  if (isNew) forgetColours();
  shown.view = view;
  showStories(page.stories, isNew || wasEdited || Boolean(page.problem));
  wasEdited = false;
  $("#stories").ariaBusy = null;
  showIncomplete(page.incomplete);
  $("#list-title").textContent = say(
    view.hidden ? "hidden" : view.q ? "found" : isLive(view) ? "now" : "top",
    view,
  );
  showEmpty($("#no-stories"), shownStories().length ? null : whyEmpty(view, page));
}

function showTotals(view, selection, totals) {
  Object.assign(shown, { selection, totals });
  showSummary(selection, totals);
  showToolbar(view, span, totals);
  $("#totals").ariaBusy = null;
  pages.show(offsetOf(view), totals?.stories);
  $("#export").disabled = !totals;
}

function showIncomplete(missing) {
  $("#incomplete").hidden = !missing;
  if (!missing) return;
  $("#incomplete").textContent = [
    say("incomplete", { time: moment(missing.until) }),
    missing.expired && say("expired"),
    missing.too_old && say("tooOld", { n: missing.too_old }),
    missing.earlier_query && say("earlierQuery"),
  ]
    .filter(Boolean)
    .join(" ");
}

function whyEmpty(view, { problem, matched }) {
  const state = (icon, key) => ({
    icon,
    title: say(key),
    text: say(`${key}Text`, { messages: count(matched, "message") }),
  });
  if (problem) return { icon: "warning", title: say("badSearch"), text: problem };
  if (!matched) return state("inbox", chosenSubscription()?.state === "catching up" ? "reading" : "waiting");
  if (isFiltered(view)) return state("search", "notFound");
  if (view.hidden) return state("mute", "noneHidden");
  return state("inbox", isTimed(view) ? "noneThen" : "none");
}

$("#stories").after(pages.element);
addEventListener("edited", () => (wasEdited = true));

// The panel of one story.

import { at, get } from "./api.js";
import { barsThatFit, drawChart } from "./chart.js";
import { colourOf } from "./colours.js";
import { $, el, redraw } from "./dom.js";
import { eraseButton } from "./erase-dialog.js";
import { count, duration, joined, language, moment, number, period } from "./format.js";
import { showMessages } from "./messages.js";
import { showEmpty } from "./notices.js";
import { postCard } from "./post.js";
import { inSteps } from "./ranges.js";
import { correct, go, link, route } from "./route.js";
import { shownStories } from "./story-list.js";
import { marks } from "./story-row.js";

const LEAST_SECONDS = 1800; // of a timeline, or one burst would be one bar as wide as the panel
const panel = $("#story");
let opened = null; // {name, id}, and `story` once that has loaded

export const openStory = () => opened?.story;

export async function refreshStory() {
  const { name, story: id } = route();
  if (!id) return close();
  if (opened?.name !== name || opened?.id !== id) open(name, id);
  const mine = opened;
  try {
    const detail = await get(at(name, `/stories/${encodeURIComponent(id)}`));
    if (mine !== opened) return;
    if (`${detail.story.id}` !== id) return correct({ story: detail.story.id }); // it was merged
    const range = { since: detail.story.first_seen, until: detail.story.last_seen };
    range.until = Math.max(range.until, range.since + LEAST_SECONDS);
    const [volume] = await Promise.all([
      get(at(name, "/volume", { ...inSteps(range, barsThatFit(panel)), story: id })),
      showMessages(name, id),
    ]);
    if (mine === opened) draw(detail, volume);
  } catch (error) {
    if (mine !== opened || (error.isOutage && mine.story)) return;
    const title = error.isOutage ? "This story cannot be loaded" : "This story is not here";
    showBody(null, { icon: "warning", title, text: error.message });
  }
}

function open(name, id) {
  opened = { name, id };
  showBody(null);
  showHeadline(shownStories().find((story) => `${story.id}` === id)?.headline);
  panel.hidden = false;
  panel.scrollTop = 0;
  $("#story-headline").focus();
}

function close() {
  if (!opened) return;
  panel.hidden = true;
  $(`#stories [data-id="${CSS.escape(opened.id)}"] a`)?.focus();
  opened = null;
}

const showHeadline = (text = "") => redraw($("#story-headline"), text, () => text);

const hasEnded = (story) => story.expired === story.size;

function showBody(story, problem = null) {
  opened.story = story;
  $("#story-body").hidden = !story;
  for (const button of panel.querySelectorAll(".actions button")) button.disabled = !story || hasEnded(story);
  showEmpty($("#story-problem"), problem);
}

function draw({ story, sources, authors, lineage, undoable, strays }, volume) {
  showBody(story);
  showHeadline(story.headline);
  $("#mute span").textContent = story.hidden === "muted" ? "Unmute" : "Mute";
  $("#unmerge").hidden = !undoable.length;
  $("#not-spam").hidden = !story.not_spam && !["spam", "chatter"].includes(story.hidden);
  $("#not-spam").textContent = story.not_spam ? "Leave it to the spam filter" : "Not spam";
  $("#messages").hidden = $("#story-origin").hidden = $("#story-lineage").hidden = hasEnded(story);
  redraw($("#story-facts"), [story, location.hash], () => facts(story));
  const { counts } = volume.stories[0];
  const label = `Messages per ${duration((volume.until - volume.since) / counts.length)}`;
  drawChart($(".chart", panel), volume, [{ label, colour: colourOf(story.id) ?? 0, counts }]);
  redraw($("#story-origin"), [story.first_message, strays], () =>
    section("First message", [
      postCard(story.first_message, { action: eraseButton(story.first_message) }),
      strays > 0 && el("p.remark", `Passed over: ${count(strays, "message")} with little in common with the story.`),
    ]),
  );
  redraw($("#story-sources"), [sources, authors], () => [
    ranking("Top sources", sources),
    ranking("Top authors", authors),
  ]);
  redraw($("#story-lineage"), [story.id, lineage], () =>
    section(
      "Merges and splits",
      lineage.length
        ? el(
            "ol",
            lineage.map((event) => change(event, story.id)),
          )
        : el("small", "None so far."),
    ),
  );
}

const section = (title, content) => el("section", el("h3", title), content);
const storyLink = (story, text) => el("a", { href: link({ story }) }, text);

function facts(story) {
  const figure = (n, unit) => n && el("p", el("b", number(n)), el("span", n === 1 ? unit : `${unit}s`));
  const keyword = (q) =>
    el("li", el("a", { href: link({ q, story: null, hidden: null }), title: "Search for this word" }, q));
  const others = Object.entries(story.headlines).filter(([, headline]) => headline !== story.headline);
  const other = ([code, headline]) =>
    el("p.other-headline", el("small", language(code)), el("bdi", { lang: code }, headline));
  const only = story.languages.length === 1 && language(story.languages[0]);
  return [
    ...others.map(other),
    el("p.byline", marks(story), joined(period(story.first_seen, story.last_seen), only)),
    story.macro !== story.id && el("p.byline", "Related to ", storyLink(story.macro, story.macro_headline)),
    el(
      "div.figures",
      figure(story.size, "message"),
      figure(story.texts, "distinct text"),
      figure(story.authors, "author"),
    ),
    story.expired > 0 &&
      el(
        "p.remark",
        hasEnded(story)
          ? "This story has ended. Only its headline and its counts are kept."
          : `Counted, but no longer kept: ${count(story.expired, "message")}.`,
      ),
    el("ul.keywords", { "aria-label": "Keywords" }, story.keywords.map(keyword)),
  ];
}

function ranking(title, entries) {
  const line = ({ name, count }) =>
    el(
      "li",
      { style: { "--share": `${(100 * count) / entries[0].count}%` } },
      el("span", { title: name }, name),
      number(count),
    );
  return entries.length && section(title, el("ol", entries.map(line)));
}

function change({ type, story, other, headline, size, ts }, id) {
  const text =
    type === "merged"
      ? [`Took in ${count(size, "message")}: “`, el("bdi", headline), "”"]
      : other === id
        ? ["Split off from ", storyLink(story, "another story")]
        : [`${count(size, "message")} split off: `, storyLink(other, el("bdi", headline || "their story"))];
  return el("li", el("time", moment(ts)), text);
}

$("#close-story").onclick = () => go({ story: null });

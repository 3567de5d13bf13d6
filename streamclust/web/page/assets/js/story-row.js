// One story in the list.

import { sparkline } from "./chart.js";
import { colourOf } from "./colours.js";
import { $, el, redraw } from "./dom.js";
import { clock, compact, count, day, joined, language, moment, number } from "./format.js";
import { link, route } from "./route.js";

export const marks = (story) => [
  story.rising && el("span.mark.rising", "↑ Rising"),
  story.new && el("span.mark.new", "New"),
  story.pinned && el("span.mark.pinned", "Pinned"),
  story.languages.length > 1 &&
    el("span.mark", { title: story.languages.map(language).join(", ") }, story.languages.join(" + ").toUpperCase()),
  story.hidden && el("span.mark", story.hidden[0].toUpperCase() + story.hidden.slice(1)),
];

export const newRow = (id) => el("li", { "data-id": id }, el("a.row"));

/** Nothing but `headline` can change a row's height. */
export function drawRow(item, story, headline) {
  const row = $("a", item);
  const { size, authors, last_seen: last } = story;
  const facts = joined(
    last != null && `${day(last)}, ${clock(last)}`,
    authors && count(authors, "author"),
    story.keywords.slice(0, 4).join(", "),
  );
  redraw(
    row,
    [headline, facts, size, story.activity, story.rising, story.new, story.pinned, story.hidden, story.languages],
    () => [
      el("i.dot"),
      el("span.headline", { dir: "auto" }, headline),
      el("span.meta", { title: `Latest message: ${moment(last)}` }, marks(story), facts),
      sparkline(story.activity),
      el("span.size", { title: count(size, "message") }, size < 10_000 ? number(size) : compact(size)),
    ],
  );
  row.href = link({ story: story.id });
  row.ariaCurrent = route().story === `${story.id}` ? "true" : null;
  item.dataset.colour = colourOf(story.id) ?? "";
}

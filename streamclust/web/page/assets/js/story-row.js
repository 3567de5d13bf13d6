// One story in the list.

import { sparkline } from "./chart.js";
import { colourOf } from "./colours.js";
import { $, el, redraw } from "./dom.js";
import { count, joined, language, moment, number, reachText } from "./format.js";
import { link, route } from "./route.js";
import { toneBar } from "./tone.js";
import { words } from "./words.js";

const say = words({
  rising: ["↑ Rising", "↑ Растёт"],
  new: ["New", "Новый"],
  pinned: ["Pinned", "Закреплён"],
  muted: ["Muted", "Скрыт"],
  spam: ["Spam", "Спам"],
  chatter: ["Chatter", "Болтовня"],
  part: ["{n} of {whole}", "{n} из {whole}"],
});

export const whyHidden = (story) => say(story.hidden);

export const marks = (story) => [
  ["rising", "new", "pinned"].map((mark) => story[mark] && el(`span.mark.${mark}`, say(mark))),
  story.languages.length > 1 &&
    el(
      "span.mark",
      { title: story.languages.map(language).join(", ") },
      story.languages.join(" + ").toUpperCase(),
    ),
  story.hidden && el("span.mark", whyHidden(story)),
];

/** Whether the selection leaves some of the story's messages out. */
export const isPart = (story) => story.size < story.whole_size;

export const newRow = (id) => el("li", { "data-id": id }, el("a.row"));

/** Nothing but `headline` can change a row's height. */
export function drawRow(item, story, headline) {
  const row = $("a", item);
  const { size, authors, last_seen: last } = story;
  // If only a part is selected, the story's latest message may lie outside it, so its time is not shown.
  const lead = isPart(story) ? say("part", { n: size, whole: story.whole_size }) : moment(last);
  redraw(row, [headline, { ...story, score: null }], () => [
    el("i.dot"),
    el("span.headline", { dir: "auto" }, headline),
    el(
      "span.meta",
      marks(story),
      joined(
        lead,
        authors && count(authors, "author"),
        reachText(story.reach),
        story.keywords.slice(0, 4).join(", "),
      ),
    ),
    el("span.trend", sparkline(story.activity), toneBar(story.tone)),
    el("span.size", { title: count(size, "message") }, number(size)),
  ]);
  row.href = link({ story: story.id });
  row.ariaCurrent = route().story === `${story.id}` ? "true" : null;
  item.dataset.colour = colourOf(story.id) ?? "";
}

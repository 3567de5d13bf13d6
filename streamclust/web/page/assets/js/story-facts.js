// What the panel says about a story, besides its timeline and its messages.

import { el } from "./dom.js";
import { eraseButton } from "./erase-dialog.js";
import { compact, count, joined, language, moment, number, period } from "./format.js";
import { postCard } from "./post.js";
import { link } from "./route.js";
import { WHOLE } from "./selection.js";
import { isPart, marks } from "./story-row.js";
import { TONES, toneBar, toneName } from "./tone.js";
import { words } from "./words.js";

const say = words({
  size: ["{n|message|messages}", "{n|сообщение|сообщения|сообщений}"],
  texts: ["distinct {n|text|texts}", "{n|уникальный текст|уникальных текста|уникальных текстов}"],
  authors: ["{n|author|authors}", "{n|автор|автора|авторов}"],
  reach: ["reach", "охват"],
  part: [
    "The range, search and filters select {n} of this story's {whole}. {link}",
    "Период, поиск и фильтры оставляют {n} из {whole} в этом сюжете. {link}",
  ],
  whole: ["Show the whole story", "Показать сюжет целиком"],
  related: ["Related to {link}", "Связан с сюжетом {link}"],
  ended: [
    "This story has ended. Only its headline and its counts are kept.",
    "Этот сюжет закончился. Хранятся только его заголовок и счётчики.",
  ],
  expired: ["Counted, but no longer kept: {n}.", "Учтены, но уже не хранятся: {n}."],
  keywords: ["Keywords", "Ключевые слова"],
  first: ["First message", "Первое сообщение"],
  firstOfAll: ["First message of the whole story", "Первое сообщение всего сюжета"],
  strays: [
    "Passed over: {n} earlier {n|message|messages} with little in common with the story.",
    "Пропущены более ранние сообщения, мало связанные с сюжетом: {n}.",
  ],
  topSources: ["Top sources", "Главные источники"],
  topAuthors: ["Top authors", "Главные авторы"],
  lineage: ["Merges and splits", "Объединения и разделения"],
  noLineage: ["None so far.", "Пока не было."],
  merged: ["Took in {messages}: “{headline}”", "Принял {messages}: «{headline}»"],
  splitFrom: ["Split off from {link}", "Отделился от {link}"],
  another: ["another story", "другого сюжета"],
  split: ["{messages} split off: {link}", "Отделилось {messages}: {link}"],
  theirs: ["their story", "их сюжет"],
});

const section = (title, ...content) => el("section", el("h3", title), content);
const storyLink = (story, text) => el("a", { href: link({ story }) }, text);

export const hasEnded = (story) => story.expired === story.whole_size;

export function facts(story) {
  const figure = (value, unit) => el("p", el("b", value), el("span", unit));
  const counted = (key) =>
    (story[key] || key === "size") && figure(number(story[key]), say(key, { n: story[key] }));
  const keyword = (q) => el("li", el("a", { href: link({ q, screen: null, story: null, offset: null }) }, q));
  const others = Object.entries(story.headlines).filter(([, headline]) => headline !== story.headline);
  const other = ([code, headline]) =>
    el("p.other-headline", el("small", language(code)), el("bdi", { lang: code }, headline));
  const whole = el("a", { href: link({ ...WHOLE, offset: null }) }, say("whole"));
  return [
    others.map(other),
    el(
      "p.byline",
      marks(story),
      joined(period(story.first_seen, story.last_seen), story.languages.map(language).join(", ")),
    ),
    story.macro !== story.id &&
      el("p.byline", say("related", { link: storyLink(story.macro, story.macro_headline) })),
    isPart(story) &&
      el("p.byline.part", say("part", { n: story.size, whole: story.whole_size, link: whole })),
    el(
      "div.figures",
      ["size", "texts", "authors"].map(counted),
      story.reach && figure(compact(story.reach), say("reach")),
    ),
    story.expired && el("p.remark", hasEnded(story) ? say("ended") : say("expired", { n: story.expired })),
    tones(story.tone),
    el("ul.keywords", { "aria-label": say("keywords") }, story.keywords.map(keyword)),
  ];
}

/** Each tone leads to its messages. */
function tones(split) {
  const entry = (tone) =>
    split[tone] &&
    el(
      "a",
      { href: link({ tone, offset: null }), "data-colour": tone },
      el("i.dot"),
      `${toneName(tone)} ${number(split[tone])}`,
    );
  return el("div.tones", toneBar(split), el("p", TONES.map(entry)));
}

export const origin = (story, strays) =>
  section(
    say(isPart(story) ? "firstOfAll" : "first"),
    postCard(story.first_message, { action: eraseButton(story.first_message) }),
    strays && el("p.remark", say("strays", { n: strays })),
  );

export const rankings = (sources, authors) => [
  ranking(say("topSources"), sources),
  ranking(say("topAuthors"), authors),
];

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

export const lineageOf = (id, events) =>
  section(
    say("lineage"),
    events.length
      ? el(
          "ol",
          events.map((event) => el("li", el("time", moment(event.ts)), change(event, id))),
        )
      : el("small", say("noLineage")),
  );

function change({ type, story, other, headline, size }, id) {
  const messages = count(size, "message");
  if (type === "merged") return say("merged", { messages, headline: el("bdi", headline) });
  if (other === id) return say("splitFrom", { link: storyLink(story, say("another")) });
  return say("split", { messages, link: storyLink(other, el("bdi", headline || say("theirs"))) });
}

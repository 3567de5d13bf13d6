// Several subscriptions side by side: share of voice, tone and categories, by day.

import { at, withQuery } from "../api.js";
import { OTHER, categoryName, dot, drawDays, sideBySide, share, workbookButton } from "../breakdowns.js";
import { COLOURS } from "../colours.js";
import { el, fill, redraw } from "../dom.js";
import { explain } from "../errors.js";
import { day, joined, number, percent, period, timezone } from "../format.js";
import { select } from "../forms.js";
import { moreLine } from "../long-list.js";
import { rangePicker } from "../range-picker.js";
import { go, link } from "../route.js";
import { addScreen, refreshPage } from "../screens.js";
import { allSubscriptions } from "../subscriptions.js";
import { toneBar, toneName } from "../tone.js";
import { words } from "../words.js";

const say = words({
  title: ["Comparison", "Сравнение"],
  add: ["Compare with…", "Сравнить с…"],
  remove: ["Leave out {name}", "Убрать {name}"],
  alone: [
    "Add another subscription, such as a competitor's, to compare it with this one.",
    "Добавьте ещё одну подписку, например на конкурента, чтобы сравнить её с этой.",
  ],
  voice: ["Share of voice", "Доля упоминаний"],
  subscription: ["Subscription", "Подписка"],
  messages: ["Messages", "Сообщений"],
  share: ["Share", "Доля"],
  tone: ["Tone", "Тональность"],
  categories: ["Categories, as shares of each one's messages", "Категории: доли в сообщениях каждой подписки"],
  category: ["Category", "Категория"],
  byDay: ["By day: messages, share of voice and negative", "По дням: сообщения, доля упоминаний и негатив"],
  day: ["Day", "День"],
  negative: ["{share} negative", "негатив {share}"],
  both: [
    "A message that several subscriptions match counts for each of them.",
    "Сообщение, подходящее нескольким подпискам, учтено в каждой из них.",
  ],
  starts: ["{name} has no messages before {day}.", "У подписки {name} нет сообщений до {day}"],
  borrowed: [
    "{name} has no categories, and is counted under those of {lender}.",
    "У подписки {name} нет своих категорий, поэтому взяты категории подписки {lender}.",
  ],
  expired: [
    "{name}: {n} {n|message has|messages have} expired, and {n|is|are} in no category.",
    "{name}: у {n} {n|сообщения|сообщений|сообщений} истёк срок хранения, в категории они не входят.",
  ],
});
explain({
  too_many_compared: ["{most} subscriptions at most can be compared.", "Сравнить можно не больше {most} подписок."],
});
const DAYS_AT_ONCE = 14;

const dayName = (date) => day(Date.parse(`${date}T12:00`) / 1000);
const part = (split, tone) => {
  const known = split.positive + split.neutral + split.negative;
  return known ? percent(split[tone] / known) : "";
};
// No name can hold a backslash.
const chosen = (view) => view.with?.split("\\") ?? [];
const choose = (names) => go({ with: names.join("\\") });

function open(root, name) {
  const picker = rangePicker(["24h", "7d", "all", "custom"], "7d");
  const [choices, summary, chart] = [el("p.button-row"), el("small"), el("div.chart")];
  const [voices, categories, table] = [el("div.screen"), el("section.card.panel"), el("div")];
  const workbook = workbookButton();
  let daysShown = DAYS_AT_ONCE;
  const more = moreLine(() => {
    daysShown += 4 * DAYS_AT_ONCE;
    refreshPage();
  });
  const days = el("section.card.panel", el("h2", say("byDay")), el("div", table, more.element));
  const voice = el("section.card.panel", el("div.bar", el("h2", say("voice")), summary), chart, voices);
  const results = el("div.screen", { hidden: "" }, voice, categories, days);
  fill(root, el("div.bar", picker.element, el("div.actions", choices, workbook.element)), results);

  return async (view, load) => {
    const known = allSubscriptions().map((one) => one.name).filter((one) => one !== name);
    const others = known.filter((one) => chosen(view).includes(one)).slice(0, COLOURS - 1);
    const names = [name, ...others];
    redraw(choices, [known, others], () => chooser(known, others));
    const spans = await Promise.all(names.map((one) => load(at(one, "/span"))));
    const range = picker.show(view, joinedSpan(spans.filter(Boolean)));
    const asked = { name: names, ...range, timezone };
    const found = await load(withQuery("api/share", asked));
    workbook.offer("api/share", asked);
    const all = found.subscriptions;
    results.hidden = false;
    fill(summary, period(found.since, found.until));
    drawDays(chart, found.days, all.map((one, colour) => ({ label: one.name, colour, counts: one.daily })));
    redraw(voices, found, () => voiceTable(all));
    categories.hidden = !all.some((one) => one.breakdown.categories.length);
    redraw(categories, found, () => categoryTable(all, range));
    days.hidden = !found.days.length;
    redraw(table, [found, daysShown], () => dayTable(found, daysShown));
    more.show(Math.min(daysShown, found.days.length), found.days.length);
  };
}

const joinedSpan = (spans) =>
  spans.length
    ? { counted_since: Math.min(...spans.map((one) => one.counted_since)), last: Math.max(...spans.map((one) => one.last)) }
    : null;

function chooser(known, others) {
  if (!known.length) return el("small", say("alone"));
  const free = known.filter((one) => !others.includes(one));
  const leave = (name) =>
    el("button", { "aria-label": say("remove", { name }), onclick: () => choose(others.filter((one) => one !== name)) }, `${name} ×`);
  const menu = select({ "aria-label": say("add"), onchange: () => choose([...others, menu.value]) }, [
    ["", say("add")],
    ...free.map((one) => [one, one]),
  ]);
  return [others.map(leave), free.length && others.length < COLOURS - 1 && menu];
}

function voiceTable(all) {
  const heads = [say("subscription"), say("messages"), say("share"), toneName("negative"), toneName("positive"), say("tone")];
  const rows = all.map(({ name, count, share: own, breakdown: { tone } }, colour) => [
    [dot(colour), name],
    ...[number(count), share(own), part(tone, "negative"), part(tone, "positive"), toneBar(tone)],
  ]);
  const starts = all.map(({ name, starts_on }) => starts_on && el("p", say("starts", { name, day: dayName(starts_on) })));
  return [sideBySide(say("voice"), heads, rows), el("div.footnotes", starts, all.length > 1 && el("p", say("both")))];
}

function categoryTable(all, range) {
  const names = [...new Set(all.flatMap((one) => one.breakdown.categories.map(({ name }) => name)))];
  const cell = ({ name, breakdown, categories_of: lender }, category) => {
    const one = breakdown.categories.find((one) => one.name === category);
    if (!one) return "";
    const figure = lender ? share(one.share) : el("a", { href: link({ ...range, category }, { name }) }, share(one.share));
    return [figure, el("small", number(one.count))];
  };
  const rows = names
    .sort((a, b) => (a === OTHER) - (b === OTHER))
    .map((category) => [categoryName(category), ...all.map((one) => cell(one, category))]);
  const remarks = all.map(({ name, categories_of: lender, breakdown: { expired } }) => [
    lender && el("p", say("borrowed", { name, lender })),
    expired && el("p", say("expired", { name, n: expired })),
  ]);
  const heads = [say("category"), ...all.map((one) => one.name)];
  return [el("h2", say("categories")), sideBySide(say("categories"), heads, rows), el("div.footnotes", remarks)];
}

function dayTable({ days, subscriptions: all }, shown) {
  const cell = (one, at) => {
    const negative = part(one.breakdown.daily[at], "negative");
    const details = one.daily[at] && joined(percent(one.daily_share[at]), negative && say("negative", { share: negative }));
    return [number(one.daily[at]), el("small", details)];
  };
  const latest = [...days.keys()].reverse().slice(0, shown);
  const rows = latest.map((at) => [dayName(days[at]), ...all.map((one) => cell(one, at))]);
  const heads = [say("day"), ...all.map((one) => one.name)];
  return sideBySide(say("byDay"), heads, rows);
}

addScreen({ id: "comparison", title: say("title"), live: true, open });

// A subscription's categories: their shares, tone, trends and change.

import { at } from "../api.js";
import { OTHER, categoryName, dot, drawDays, share, workbookButton } from "../breakdowns.js";
import { askCategories } from "../category-form.js";
import { sparkline } from "../chart.js";
import { COLOURS } from "../colours.js";
import { el, fill, redraw } from "../dom.js";
import { count, joined, number, percent, period, timezone } from "../format.js";
import { toast } from "../notices.js";
import { rangePicker } from "../range-picker.js";
import { link } from "../route.js";
import { addScreen } from "../screens.js";
import { toneBar } from "../tone.js";
import { LANGUAGE, words } from "../words.js";

const say = words({
  title: ["Categories", "Категории"],
  edit: ["Edit categories", "Изменить категории"],
  none: ["No categories yet", "Категорий пока нет"],
  why: [
    "Stories tell what happened. Categories count what keeps coming up, such as lost bags or long queues.",
    "Сюжеты показывают, что произошло. Категории считают то, что повторяется: например, сбои или очереди.",
  ],
  propose: ["Propose some", "Предложить категории"],
  write: ["Write my own", "Задать свои"],
  byDay: ["Messages by day", "Сообщения по дням"],
  rest: ["All the rest", "Все остальные"],
  unfit: ["Fits none of the categories", "Не подошло ни к одной категории"],
  category: ["Category", "Категория"],
  messages: ["Messages", "Сообщений"],
  share: ["Share", "Доля"],
  change: ["Change", "Изменение"],
  tone: ["Tone", "Тональность"],
  trend: ["Trend", "Динамика"],
  negative: ["{share} negative", "негатив {share}"],
  points: ["{points} pt", "{points} п. п."],
  earlier: ["{n} in the period before", "В предыдущем периоде: {n}"],
  against: [
    "Change is in points of share, against the {n} {n|message|messages} of the equally long period before.",
    "Изменение доли дано в процентных пунктах к предыдущему периоду той же длины; сообщений в нём: {n}.",
  ],
  partly: [
    "Only a part of that period is kept.",
    "Тот период сохранился лишь частично.",
  ],
  noEarlier: [
    "No change is shown, since no messages are kept from the period before.",
    "Изменение не показано: сообщений за предыдущий период нет.",
  ],
  expired: [
    "{n} more {n|message has|messages have} expired. Their texts are gone, so they are in no category.",
    "Ещё у {n} {n|сообщения|сообщений|сообщений} истёк срок хранения. Текстов больше нет, поэтому в категории они не входят.",
  ],
  ends: [
    "The range may hold only a part of its first and its last day.",
    "Первый и последний день могут входить в период не целиком.",
  ],
  all: [
    "All messages count here, also those of muted stories, spam and chatter. Categories are assigned automatically, and can be wrong.",
    "Здесь учтены все сообщения, включая скрытые сюжеты, спам и болтовню. Категории определяются автоматически, возможны ошибки.",
  ],
});
const signed = new Intl.NumberFormat(LANGUAGE, { signDisplay: "exceptZero", minimumFractionDigits: 1, maximumFractionDigits: 1 });

function open(root, name) {
  const editing = (proposing) => ({ onclick: () => askCategories(name, proposing).catch((error) => toast(error.message)) });
  const picker = rangePicker(["24h", "7d", "all", "custom"], "7d");
  const [summary, chart, list, remarks] = [el("small"), el("div.chart"), el("div.categories"), el("div.footnotes")];
  const offer = el("p.button-row", el("button.primary", editing(true), say("propose")), el("button", editing(false), say("write")));
  const start = el("section.card.panel", { hidden: "" }, el("h2", say("none")), el("p", say("why")), offer);
  const workbook = workbookButton();
  const counted = el(
    "div.screen",
    { hidden: "" },
    el("div.bar", picker.element, el("div.actions", el("button", editing(false), say("edit")), workbook.element)),
    el("section.card.panel", el("div.bar", el("h2", say("byDay")), summary), chart),
    el("section.card.panel", el("h2", say("title")), list, remarks),
  );
  fill(root, start, counted);

  return async (view, load) => {
    const range = picker.show(view, await load(at(name, "/span")));
    const found = await load(at(name, "/breakdown", { ...range, timezone }));
    workbook.offer(at(name, "/breakdown"), { ...range, timezone });
    counted.hidden = !found.categories.length;
    start.hidden = !counted.hidden;
    if (counted.hidden) return;
    // The largest have the colours, in the order of their definitions, so that a colour stays when ranks shift.
    const ranked = found.categories.toSorted((a, b) => (a.name === OTHER) - (b.name === OTHER) || b.count - a.count);
    const coloured = found.categories.filter((one) => one.name !== OTHER && ranked.indexOf(one) < COLOURS);
    const colourOf = (one) => (coloured.includes(one) ? coloured.indexOf(one) : null);
    fill(summary, joined(count(found.total, "message"), period(found.since, found.until)));
    drawDays(chart, found.days, seriesOf(found, coloured));
    // The link gives the range's two times, since the screen of stories offers other ranges by name.
    const stories = (one) => link({ ...range, category: one.name }, { name });
    redraw(list, found, () => [heads(), ranked.map((one) => row(one, colourOf(one), stories(one)))]);
    redraw(remarks, found, () => remarksOn(found).map((text) => text && el("p", text)));
  };
}

function seriesOf({ days, categories }, coloured) {
  const rest = categories.filter((one) => !coloured.includes(one));
  const counts = days.map((_, day) => rest.reduce((sum, one) => sum + one.daily[day], 0));
  return [
    ...coloured.map((one, colour) => ({ label: one.name, colour, counts: one.daily })),
    { label: rest.length > 1 ? say("rest") : categoryName(OTHER), counts },
  ];
}

const heads = () =>
  el("div.heads", { "aria-hidden": true }, ["category", "messages", "share", "change", "tone", "trend"].map((key) => el("span", say(key))));

function row(one, colour, href) {
  const change = one.change === null ? "" : say("points", { points: signed.format(100 * one.change) });
  return el(
    "a",
    { href, "data-colour": colour },
    el("span.category-name", dot(colour), el("b", categoryName(one.name)), el("small", one.examples || say("unfit"))),
    el("span.category-count", number(one.count)),
    el("span.category-share", share(one.share)),
    el("span.category-change", { title: change ? say("earlier", { n: one.earlier_count }) : null }, change),
    el("span.category-tone", one.count && [toneBar(one.tone), el("small", say("negative", { share: percent(one.tone.negative / one.count) }))]),
    el("span.category-trend", one.daily.length > 1 && sparkline(one.daily)),
  );
}

function remarksOn({ expired, earlier_total: n, earlier_is_whole: isWhole }) {
  const change = n ? `${say("against", { n })} ${isWhole ? "" : say("partly")}` : say("noEarlier");
  return [expired && say("expired", { n: expired }), change, say("ends"), say("all")];
}

addScreen({ id: "categories", title: say("title"), style: "categories.css", live: true, open });

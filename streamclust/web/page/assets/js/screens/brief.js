// The brief of the chosen subscription, to read here or to save, with its schedules.

import { at, download, withQuery } from "../api.js";
import { schedulePanel } from "../brief-schedules.js";
import { drawChart } from "../chart.js";
import { el, fill, icon, outsideLink, redraw } from "../dom.js";
import { explain } from "../errors.js";
import { timezone } from "../format.js";
import { LANGUAGE_OPTIONS, select } from "../forms.js";
import { toast } from "../notices.js";
import { rangePicker } from "../range-picker.js";
import { go, link } from "../route.js";
import { addScreen, refreshPage } from "../screens.js";
import { LANGUAGE, words } from "../words.js";

const say = words({
  title: ["Brief", "Сводка"],
  last: ["Since the last", "С прошлой"],
  language: ["Language of the brief", "Язык сводки"],
  rivals: ["Compare with", "Сравнить с"],
  save: ["Save as {format}", "Сохранить как {format}"],
  saved: ["Saved. The next brief begins where this one ends.", "Сохранено. Следующая сводка начнётся там, где кончается эта."],
  negative: ["Negative", "Негативные"],
  others: ["Others", "Остальные"],
});
explain({
  brief_names: ["A brief can cover {most} subscriptions at most.", "В сводке может быть не больше {most} подписок."],
  brief_taken: [
    "Somebody has just taken this brief. Save again to get the posts after it.",
    "Эту сводку только что забрали. Сохраните ещё раз, чтобы получить сообщения после неё.",
  ],
});
const FORMATS = { html: "HTML", md: "Markdown", xlsx: "Excel" };
const APART = "\n"; // between the competitors in the address; no name has one

addScreen({
  id: "brief",
  title: say("title"),
  style: "brief.css",
  open(root, name) {
    let asked;
    const picker = rangePicker(["24h", "7d", "custom"]);
    const last = el("button", { onclick: () => go({ range: "last", since: null, until: null }) }, say("last"));
    const language = select({ "aria-label": say("language"), onchange: () => go({ language: language.value }) }, LANGUAGE_OPTIONS);
    const saves = Object.entries(FORMATS).map(([format, label]) =>
      el("button", { "aria-label": say("save", { format: label }), onclick: () => save(asked, format) }, icon("download"), label),
    );
    const [rivals, sheet, schedules] = [el("div.rivals"), el("article.card.brief", { hidden: "" }), schedulePanel(name)];
    picker.element.append(last);
    fill(root, el("div.bar", picker.element, el("div.actions", language, saves)), rivals, sheet, schedules.element);

    return async (view, load) => {
      sheet.ariaBusy = "true";
      for (const button of saves) button.disabled = true;
      const [span, subscriptions] = await Promise.all([load(at(name, "/span")), load("api/subscriptions")]);
      const others = subscriptions.map((one) => one.name).filter((other) => other !== name);
      const chosen = others.filter((other) => view.rivals?.split(APART).includes(other));
      const range = picker.show(view, span);
      const isLast = view.range === "last";
      if (isLast) for (const button of picker.element.children) button.ariaPressed = button === last;
      language.value = ["en", "ru"].includes(view.language) ? view.language : LANGUAGE;
      redraw(rivals, [others, chosen], () => rivalChoices(others, chosen));
      asked = { name: [name, ...chosen], ...(isLast ? { since: "last" } : range), language: language.value, timezone };
      await schedules.refresh(asked, load);
      try {
        show(sheet, await load(withQuery("api/brief", { ...asked, format: "outline" })));
        for (const button of saves) button.disabled = false;
      } catch (error) {
        sheet.hidden = true;
        throw error;
      } finally {
        sheet.ariaBusy = null;
      }
    };
  },
});

async function save(asked, format) {
  const isLast = asked.since === "last";
  try {
    await download(withQuery("api/brief", { ...asked, format }), undefined, isLast ? "POST" : "GET");
    if (isLast) toast(say("saved"));
    if (isLast) refreshPage();
  } catch (error) {
    toast(error.message);
  }
}

function rivalChoices(others, chosen) {
  const toggle = (name) => others.filter((other) => chosen.includes(other) !== (other === name)).join(APART);
  const choice = (name) =>
    el("button", { "aria-pressed": chosen.includes(name), onclick: () => go({ rivals: toggle(name) }) }, name);
  return others.length ? [el("small", say("rivals")), others.map(choice)] : [];
}

function show(sheet, outline) {
  const { chart } = outline;
  const line = ({ text, link, is_quote }) =>
    el(is_quote ? "p.quote" : "p", text, link && [" ", outsideLink(link, outline.link)]);
  const entry = ({ title, story, lines }) =>
    el("li", el("h4", { dir: "auto" }, el("a", { href: link({ story }) }, title)), lines.map(line));
  const section = ({ heading, remark, table, entries, lines, is_negative }) =>
    el(
      is_negative ? "section.negative" : "section",
      el("h3", heading, " ", el("small", remark)),
      table.length && el("table", table.map((row, at) => el("tr", row.map((cell) => el(at ? "td" : "th", cell))))),
      entries.length && el("ul", entries.map(entry)),
      lines.map(line),
    );
  const plot = chart && el("div.chart");
  sheet.hidden = false;
  sheet.lang = outline.language;
  fill(
    sheet,
    el("header", el("h2", outline.title), el("small", outline.period)),
    outline.notes.map((note) => el("p.note", note)),
    el("div.figures", outline.figures.map(({ value, label, remark }) => el("p", el("b", value), " ", label, el("small", remark)))),
    plot,
    outline.sections.map(section),
    el("small", outline.footnotes.join(" ")),
  );
  if (chart)
    drawChart(plot, chart, [
      { label: say("negative"), colour: "negative", counts: chart.negative },
      { label: say("others"), colour: "neutral", counts: chart.posts.map((posts, at) => posts - chart.negative[at]) },
    ]);
}

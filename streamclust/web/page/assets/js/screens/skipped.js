// What was not taken, and why.

import { withQuery } from "../api.js";
import { el, fill, redraw } from "../dom.js";
import { joined, moment, number } from "../format.js";
import { longList } from "../long-list.js";
import { reasonName } from "../reasons.js";
import { go } from "../route.js";
import { addScreen } from "../screens.js";
import { allSubscriptions } from "../subscriptions.js";
import { words } from "../words.js";

const say = words({
  title: ["Skipped", "Пропуски"],
  bySubscription: ["Messages that subscriptions did not take", "Сообщения, не принятые подписками"],
  nothing: ["No subscription has skipped anything.", "Подписки ничего не пропустили."],
  taken: ["{matched} taken", "принято: {matched}"],
  duplicates: ["Duplicates", "Повторы"],
  duplicatesHint: ["The same post had come before, and counts once.", "Такое сообщение уже было и учтено один раз."],
  too_old: ["Too old", "Слишком старые"],
  too_oldHint: [
    "The post is older than all that the subscription can keep.",
    "Сообщение старше всего, что подписка может хранить.",
  ],
  erased: ["Erased", "Стёртые"],
  erasedHint: ["The post had been erased or deleted before it came.", "Сообщение стёрли или удалили до его поступления."],
  rejected: ["Rejected", "Отклонённые"],
  rejectedHint: [
    "The record could not be read, so it counts for every subscription.",
    "Запись не удалось прочитать, поэтому она учтена во всех подписках.",
  ],
  records: ["The latest rejected records", "Последние отклонённые записи"],
  noRecords: ["No record has been rejected lately.", "В последнее время отклонённых записей не было."],
  elsewhere: [
    "The last 1,000 are kept. Rows that a file or a source skipped never get this far, and are told under Sources.",
    "Хранится последняя 1 000. Строки, пропущенные в файле или источнике, сюда не доходят и указаны в разделе «Источники».",
  ],
  all: ["All", "Все"],
  place: [
    "{topic}, partition {partition}, offset {offset}",
    "{topic}, раздел {partition}, смещение {offset}",
  ],
  size: ["{size} {size|byte|bytes}", "{size} {size|байт|байта|байт}"],
  blank: ["Its content is not shown.", "Содержимое не показывается."],
});
const KINDS = ["duplicates", "too_old", "erased", "rejected"];
const MOST_RECORDS = 1000;

function open(root) {
  const [counts, records, filters] = [longList(countsRow), longList(recordRow), el("p.filters")];
  const [nothing, noRecords] = [el("p", { hidden: "" }, say("nothing")), el("p", { hidden: "" }, say("noRecords"))];
  const legend = KINDS.map((kind) => el("li", el("b", `${say(kind)}. `), say(`${kind}Hint`)));
  fill(
    root,
    el("section.card.panel", el("h2", say("bySubscription")), nothing, counts.element, el("ul.remarks", legend)),
    el("section.card.panel", el("h2", say("records")), noRecords, filters, records.element, el("small", say("elsewhere"))),
  );
  return async ({ reason = null }, load) => {
    const skipping = allSubscriptions()
      .filter((one) => KINDS.some((kind) => one[kind]))
      .map((one) => ({ name: one.name, matched: one.matched, skipped: KINDS.map((kind) => one[kind]) }));
    counts.show(skipping.slice(0, counts.limit), skipping.length);
    nothing.hidden = skipping.length > 0;
    const page = await load(withQuery("api/rejected", { reason, limit: Math.min(records.limit, MOST_RECORDS) }));
    records.show(page.records, page.total);
    noRecords.hidden = Object.keys(page.reasons).length > 0;
    filters.hidden = !noRecords.hidden;
    redraw(filters, [page.reasons, reason], () => filterButtons(page.reasons, reason));
  };
}

function filterButtons(reasons, chosen) {
  const button = (reason, label) =>
    el("button", { "aria-pressed": reason === chosen, onclick: () => go({ reason }) }, label);
  const each = Object.entries(reasons).map(([reason, n]) => button(reason, joined(reasonName(reason), number(n))));
  return [button(null, say("all")), each];
}

function countsRow({ name, matched, skipped }) {
  const figure = (kind, at) => el("div", el("dt", say(kind)), el("dd", number(skipped[at])));
  return [el("p", el("b", name), " ", el("small", say("taken", { matched }))), el("dl.skips", KINDS.map(figure))];
}

function recordRow(record) {
  const place = say("place", { ...record, offset: String(record.offset) });
  return [
    el("p", el("b", reasonName(record.reason)), " ", el("small", joined(moment(record.at), place, say("size", record)))),
    record.value ? el("code.record", record.value) : record.size > 0 && el("small", say("blank")),
  ];
}

addScreen({ id: "skipped", title: say("title"), shared: true, live: true, open });

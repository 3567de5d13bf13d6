// The open story's selected messages, a page at a time. Copies are folded, and can be opened.

import { at, get } from "./api.js";
import { $, el, redraw } from "./dom.js";
import { sendEdit } from "./edit-queue.js";
import { eraseButton } from "./erase-dialog.js";
import { select } from "./forms.js";
import { toast } from "./notices.js";
import { pager } from "./pager.js";
import { postCard } from "./post.js";
import { link } from "./route.js";
import { TONES, toneName } from "./tone.js";
import { words } from "./words.js";

const say = words({
  title: ["Messages", "Сообщения"],
  copiesTitle: ["Copies of one text", "Копии одного текста"],
  back: ["Back to all the messages", "Вернуться ко всем сообщениям"],
  order: ["Order of messages", "Порядок сообщений"],
  oldest: ["Oldest first", "Сначала старые"],
  newest: ["Newest first", "Сначала новые"],
  copies: ["Most copied", "По числу копий"],
  reach: ["Widest reach", "По охвату"],
  count: ["{n} {n|copy|copies}", "{n} {n|копия|копии|копий}"],
  tone: ["Correct the tone", "Исправить тональность"],
  model: ["Judged by the model", "Оценка модели"],
  source: ["As the source gave it", "Оценка источника"],
  analyst: ["Corrected by an analyst", "Исправлено аналитиком"],
  reset: ["Take the correction back", "Отменить исправление"],
  corrected: ["Tone corrected", "Тональность исправлена"],
  takenBack: ["Correction taken back", "Исправление отменено"],
});
const PAGE = 20;
const section = $("#messages");
const [heading, list] = [$("h3", section), $("ol", section)];
const orders = ["oldest", "newest", "copies", "reach"].map((order) => [order, say(order)]);
const order = select({ "aria-label": say("order"), onchange: () => turnTo({ offset: 0 }) }, orders);
const back = el("button.quiet", { onclick: closeCopies }, `← ${say("back")}`);
const pages = pager(PAGE, heading, (offset) => turnTo({ offset }));
let shown = {}; // {view, selection, offset}, and while copies are open, `copiesOf` and the `foldedOffset` to go back to

export function showMessages(view, selection) {
  const isSame = shown.view && link({}, shown.view) === link({}, view);
  return load(isSame ? { ...shown, selection } : { view, selection, offset: 0 });
}

const turnTo = (changes) => load({ ...shown, ...changes }).catch((error) => toast(error.message));

async function load(page) {
  shown = page;
  const { view, selection, offset, copiesOf } = page;
  const parameters = { ...selection, offset, limit: PAGE, order: order.value, copies_of: copiesOf };
  const { total, messages } = await get(at(view.name, `/stories/${view.story}/messages`, parameters));
  if (shown !== page) return;
  if (!messages.length && (offset || copiesOf != null)) return load({ view, selection, offset: 0 });
  back.hidden = copiesOf == null;
  heading.textContent = say(back.hidden ? "title" : "copiesTitle");
  showEntries(messages);
  pages.show(offset, total);
}

/** Each post keeps its element, so that a new one disturbs no unfolded text, open menu or focus. */
function showEntries(entries) {
  const before = new Map([...list.children].map((item) => [item.dataset.number, item]));
  const items = entries.map((entry) => {
    const item = before.get(`${entry.number}`) ?? el("li", { "data-number": entry.number });
    redraw(item, entry, () => card(entry));
    return item;
  });
  for (const item of before.values()) if (!items.includes(item)) item.remove();
  items.forEach(
    (item, place) => list.children[place] === item || list.insertBefore(item, list.children[place]),
  );
}

function card(entry) {
  const { message, matches, count, number } = entry;
  const copies =
    count > 1 && el("button.mark.copies", { onclick: () => openCopies(number) }, say("count", { n: count }));
  return postCard(message, { matches, action: [copies, toneMenu(entry), eraseButton(message)] });
}

function openCopies(number) {
  heading.focus();
  turnTo({ copiesOf: number, foldedOffset: shown.offset, offset: 0 });
}

function closeCopies() {
  heading.focus();
  turnTo({ copiesOf: null, offset: shown.foldedOffset });
}

/** A folded entry stands for all its copies, so they are corrected together. */
function toneMenu({ number, count, tone, tone_by: judge }) {
  const edit = (tone) => ({
    type: "set_tone",
    story: +shown.view.story,
    message: number,
    tone,
    copies: count > 1,
  });
  const correction = judge === "analyst" ? tone : null;
  const onchange = () => {
    const chosen = menu.value || null;
    menu.value = tone; // until the correction is applied
    sendEdit(edit(chosen), { done: say(chosen ? "corrected" : "takenBack"), undo: edit(correction) });
  };
  const options = TONES.map((one) => [one, one === correction ? `${toneName(one)} ✓` : toneName(one)]);
  const menu = select(
    { class: "mark", "data-colour": tone, "aria-label": say("tone"), title: say(judge), onchange },
    correction ? [...options, ["", say("reset")]] : options,
  );
  menu.value = tone;
  return menu;
}

heading.after(order);
list.before(back);
list.after(pages.element);

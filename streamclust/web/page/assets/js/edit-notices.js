// Shows every reader the edits that wait, and those that were refused.

import { at, get } from "./api.js";
import { $, el, redraw } from "./dom.js";
import { cancelEdit, forgetEdit, ownEdits, reasonOf } from "./edit-queue.js";
import { chosenSubscription } from "./subscriptions.js";
import { words } from "./words.js";

const say = words({
  waiting_count: ["{n} {n|edit is|edits are} waiting", "{n} {n|правка ждёт|правки ждут|правок ждут}"],
  failed_count: [
    "{n} {n|edit was|edits were} not applied",
    "{n} {n|правка не применена|правки не применены|правок не применено}",
  ],
  sending: ["The server has not confirmed it yet. Still trying.", "Сервер ещё не подтвердил её. Пробуем снова."],
  waiting: ["It is saved, and waits for a worker.", "Она сохранена и ждёт обработчика."],
  cancelling: [
    "Cancelling. It may still be applied until the server confirms that, so keep this tab open.",
    "Отменяем. Пока сервер не подтвердил отмену, правка может примениться: не закрывайте вкладку.",
  ],
  cancel: ["Cancel", "Отменить"],
  dismiss: ["Dismiss", "Закрыть"],
  more: ["And {n} more", "И ещё {n}"],
  quoted: ["“{headline}”", "«{headline}»"],
  numbered: ["story {id}", "сюжет {id}"],
  unreadable: ["An edit that cannot be read", "Правка, которую не удаётся прочитать"],
  mute: ["Mute {story}", "Скрыть {story}"],
  unmute: ["Unmute {story}", "Вернуть {story}"],
  pin: ["Pin the headline “{headline}”", "Закрепить заголовок «{headline}»"],
  unpin: ["Unpin {story}", "Открепить {story}"],
  merge: ["Merge {story} into {into}", "Присоединить {story} к {into}"],
  unmerge: ["Undo the merge of {story}", "Отменить объединение: {story}"],
  not_spam: ["Mark {story} as not spam", "Отметить {story} как не спам"],
  filter: ["Leave {story} to the spam filter", "Оставить {story} спам-фильтру"],
  story_edit: ["An edit of {story}", "Правка: {story}"],
  set_tone: ["Correct the tone of a message in {story}", "Исправить тональность сообщения: {story}"],
});
const LOOK_MS = 3000;
const MOST_SHOWN = 20;
const LONGEST_QUOTE = 60;
const REFUSALS_SHOWN_SECONDS = 7 * 86400;
const DISMISSED = "dismissed edits";

const box = el("details.card", { id: "edits", open: "", hidden: "" }, el("summary", { "aria-live": "polite" }), el("ul.entries"));
let listed = []; // what the server last said of the chosen subscription, in the shape of `ownEdits`
let turn = 0;

const isChosen = ({ name, created }) => name === chosenSubscription()?.name && created === chosenSubscription().created;
const dismissed = () => JSON.parse(localStorage.getItem(DISMISSED)) ?? [];

/** This tab's edits for any subscription, and everybody's for the chosen one. */
function shownEdits() {
  const passed = new Set([...ownEdits().map(({ id }) => id), ...dismissed()]);
  return [...listed.filter(({ id, subscription }) => !passed.has(id) && isChosen(subscription)), ...ownEdits()];
}

/** Whether this story is about to be merged into another. */
export const awaitsMerge = (story) =>
  shownEdits().some(
    ({ edit, state, subscription }) =>
      edit.type === "merge" && edit.story === story && state !== "failed" && isChosen(subscription),
  );

async function look() {
  if (document.hidden || !chosenSubscription()) return;
  const [mine, { name, created }] = [++turn, chosenSubscription()];
  const receipts = await get(at(name, "/edits")).catch(() => null); // the page reports an outage by itself
  if (!receipts) return;
  const isNews = ({ state, at, edit_id }) =>
    state === "waiting" || (Date.now() / 1000 - at < REFUSALS_SHOWN_SECONDS && !dismissed().includes(edit_id));
  const found = receipts.filter(isNews).map((receipt) => ({
    id: receipt.edit_id,
    subscription: { name, created },
    edit: receipt.edit ?? { story: receipt.story },
    ...(receipt.state === "waiting" ? { state: "waiting" } : { state: "failed", reason: reasonOf(receipt) }),
  }));
  await Promise.all(found.slice(0, MOST_SHOWN).map(addHeadlines));
  if (mine !== turn) return;
  listed = found;
  show();
}

async function addHeadlines(one) {
  const headlineOf = async (id) => [id, (await get(at(one.subscription.name, `/stories/${id}`))).story.headline];
  const ids = [one.edit.story, one.edit.into].filter((id) => id != null);
  one.headlines =
    listed.find(({ id }) => id === one.id)?.headlines ??
    Object.fromEntries(await Promise.all(ids.map(headlineOf)).catch(() => []));
}

function show() {
  const all = shownEdits();
  const failed = all.filter(({ state }) => state === "failed").length;
  const counts = [failed && say("failed_count", { n: failed }), all.length > failed && say("waiting_count", { n: all.length - failed })];
  box.hidden = !all.length;
  redraw($("summary", box), counts, () => counts.filter(Boolean).join(" · "));
  redraw($("ul", box), [all, chosenSubscription()?.name], () => [
    all.slice(0, MOST_SHOWN).map(row),
    all.length > MOST_SHOWN && el("li", say("more", { n: all.length - MOST_SHOWN })),
  ]);
}

function row(one) {
  const { state, subscription } = one;
  const button =
    state === "failed"
      ? el("button", { onclick: () => dismiss(one.id) }, say("dismiss"))
      : el("button", { onclick: () => cancelEdit(one), disabled: state === "cancelling" ? "" : null }, say("cancel"));
  const what = el("span", !isChosen(subscription) && `${subscription.name}: `, describe(one));
  return el(`li.${state}`, el("div", what, el("small", state === "failed" ? one.reason : say(state))), button);
}

function describe({ edit, headlines = {} }) {
  if (edit.story == null) return say("unreadable");
  const name = (id) => (headlines[id] ? say("quoted", { headline: shortened(headlines[id]) }) : say("numbered", { id: `${id}` }));
  const phrase = {
    mute: edit.muted ? "mute" : "unmute",
    pin: edit.headline ? "pin" : "unpin",
    merge: "merge",
    unmerge: "unmerge",
    not_spam: edit.not_spam ? "not_spam" : "filter",
    set_tone: "set_tone",
  }[edit.type];
  const values = { story: name(edit.story), into: name(edit.into), headline: shortened(edit.headline ?? "") };
  return say(phrase ?? "story_edit", values);
}

const shortened = (text, letters = [...text]) =>
  letters.length > LONGEST_QUOTE ? `${letters.slice(0, LONGEST_QUOTE - 1).join("").trimEnd()}…` : text;

function dismiss(id) {
  localStorage.setItem(DISMISSED, JSON.stringify([...dismissed(), id].slice(-2000)));
  forgetEdit(id);
}

let lookedAt = null;
let owned = new Set();

addEventListener("subscriptions", () => {
  if (lookedAt && isChosen(lookedAt)) return;
  lookedAt = chosenSubscription();
  show();
  look();
});
addEventListener("edits", () => {
  // An edit that this tab has just finished must not come back from a list that was loaded before that.
  const [before, now] = [owned, (owned = new Set(ownEdits().map(({ id }) => id)))];
  listed = listed.filter(({ id }) => !before.has(id) || now.has(id));
  turn++;
  show();
});
setInterval(look, LOOK_MS);
$("#notices").prepend(box);

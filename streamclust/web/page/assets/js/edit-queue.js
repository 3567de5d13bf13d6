// Sends this tab's edits, and follows each until the server says what has become of it.
//
// No answer is not a failure, since the edit may have arrived: it is sent again under the same id. And an edit is
// called failed only once its id has been cancelled, so that no earlier try can still be applied.

import { at, request, send } from "./api.js";
import { ApiError, explain } from "./errors.js";
import { toast } from "./notices.js";
import { refreshPage } from "./screens.js";
import { chosenSubscription } from "./subscriptions.js";
import { words } from "./words.js";

const say = words({
  undo: ["Undo", "Отменить"],
  undone: ["Undone", "Изменение отменено"],
  cancelled: ["The edit was cancelled", "Правка отменена"],
  too_late: ["Too late to cancel: the edit has been applied", "Отменять поздно: правка уже применена"],
  lost: [
    "The server no longer has this edit. If the story does not show it, make it again.",
    "На сервере больше нет этой правки. Если в сюжете её не видно, повторите её.",
  ],
});
explain({
  edit_replaced: [
    "The subscription has been removed and added again since.",
    "С тех пор подписку удалили и создали заново.",
  ],
  edit_too_many: ["Too many edits are waiting for a worker.", "Слишком много правок ждёт обработчика."],
  edit_ended: ["The story's messages are no longer kept.", "Сообщения этого сюжета больше не хранятся."],
  edit_headline: ["The headline is empty or too long.", "Заголовок пуст или слишком длинный."],
  edit_one_story: ["Those two are one story already.", "Это уже один сюжет."],
  edit_overtaken: [
    "One of the two stories has been merged into a third one since.",
    "Один из двух сюжетов уже объединён с третьим.",
  ],
  edit_no_merge: ["There is no merge left to undo.", "Не осталось объединений, которые можно отменить."],
  edit_inseparable: [
    "One of the two stories has no messages left from before the merge.",
    "У одного из двух сюжетов не осталось сообщений, которые были до объединения.",
  ],
});
const RETRY_MS = 1000;
const STORED = `edits ${location.pathname}`;

/**
 * Oldest first. Each has its `id`, `subscription`, `edit` and the options of `sendEdit`, and a `state`: "sending",
 * "waiting" for a worker, "cancelling" or "failed". `reason` says why it fails. They outlast a reload.
 */
let edits = JSON.parse(sessionStorage.getItem(STORED)) ?? [];
let isSending = false;
let timer;

export const ownEdits = () => edits;

/** Why an edit was refused, from its receipt. */
export const reasonOf = (receipt) => new ApiError(422, receipt).message;

/**
 * Makes an edit, such as `{type: "mute", story: 7}`. Once that is applied, the page says `done` and offers the edit `undo`.
 * `headlines` names its stories by id. Pass `subscription` if the edit was begun some time ago, as in a dialog.
 */
export function sendEdit(edit, { subscription: { name, created } = chosenSubscription(), ...options }) {
  const id = crypto.getRandomValues(new BigUint64Array(2)).join("-"); // randomUUID needs HTTPS
  edits.push({ ...options, id, subscription: { name, created }, edit, state: "sending" });
  save();
  sendAll();
}

/** Takes one of `ownEdits`, or the same fields for another reader's edit. */
export function cancelEdit(wanted) {
  if (!edits.some(({ id }) => id === wanted.id)) edits.push({ ...wanted });
  const one = edits.find(({ id }) => id === wanted.id);
  if (one.state === "failed") return;
  save(one, { state: "cancelling" });
  advance(one).then(sendAll); // at once, and not behind a request that hangs
}

export function forgetEdit(id) {
  edits = edits.filter((one) => one.id !== id);
  save();
}

function save(one = {}, changes = {}) {
  Object.assign(one, changes);
  sessionStorage.setItem(STORED, JSON.stringify(edits));
  dispatchEvent(new Event("edits"));
}

const isOpen = (one) => edits.includes(one) && one.state !== "failed";

/** In order, so that an edit never overtakes the one that it undoes. */
async function sendAll() {
  if (isSending) return;
  isSending = true;
  clearTimeout(timer);
  const tried = new Set();
  for (let one; (one = edits.find((one) => isOpen(one) && !tried.has(one))); ) {
    tried.add(one);
    await advance(one);
    if (isOpen(one) && one.state === "sending") break;
  }
  isSending = false;
  if (edits.some(isOpen)) timer = setTimeout(sendAll, RETRY_MS);
}

async function advance(one) {
  const { state } = one;
  const answer = await askServer(one).catch((error) => (error instanceof ApiError ? error : new ApiError(0)));
  if (!isOpen(one)) return;
  if (!(answer instanceof ApiError)) return settle(one, answer);
  if (answer.isOutage || [401, 408, 429].includes(answer.status) || one.state !== state) return;
  if (state === "sending" || (state === "waiting" && answer.status === 404)) {
    save(one, { state: "cancelling", reason: state === "sending" ? answer.message : say("lost") });
    await advance(one);
  } else if (state === "cancelling" && answer.status < 500) {
    save(one, { state: "failed", reason: one.reason ?? answer.message });
  }
}

async function askServer({ id, subscription: { name, created }, edit, state }) {
  const address = at(name, `/edits/${id}`, { created: state === "sending" ? created : null });
  const asked = state === "sending" ? send("PUT", address, edit) : request(address, { method: state === "waiting" ? "GET" : "DELETE" });
  return (await asked).json();
}

function settle(one, receipt) {
  if (receipt.state === "waiting") return one.state === "sending" && save(one, { state: "waiting" });
  if (receipt.state === "refused") return save(one, { state: "failed", reason: reasonOf(receipt) });
  if (receipt.state === "cancelled" && one.reason) return save(one, { state: "failed" });
  forgetEdit(one.id);
  if (receipt.state === "cancelled") toast(say("cancelled"));
  else toast(one.state === "cancelling" && !one.reason ? say("too_late") : one.done, undoAction(one));
  refreshPage();
}

function undoAction({ edit, undo, subscription, headlines }) {
  let isUsed = false; // a double click is one click
  const run = () => {
    if (!isUsed) sendEdit(undo, { done: say("undone"), undo: edit, subscription, headlines });
    isUsed = true;
  };
  return undo && { label: say("undo"), run };
}

sendAll();

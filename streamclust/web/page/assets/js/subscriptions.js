// The subscriptions and their state.

import { get } from "./api.js";
import { $, el, redraw } from "./dom.js";
import { toast } from "./notices.js";
import { correct, go, link, route } from "./route.js";
import { askRemoval, askSubscription } from "./subscription-form.js";
import { words } from "./words.js";

const say = words({
  live: ["Live", "В эфире"],
  liveHint: ["New messages appear as they arrive.", "Новые сообщения появляются сразу."],
  behind: ["Catching up", "Догоняет"],
  behindHint: ["Earlier messages are being read.", "Идёт чтение более ранних сообщений."],
  noWorker: ["No worker", "Нет обработчика"],
  noWorkerHint: [
    "Nothing new will appear until your administrator starts a worker.",
    "Новых данных не будет, пока администратор не запустит обработчик.",
  ],
  noBroker: ["No broker", "Нет брокера"],
  noBrokerHint: [
    "Nothing can arrive, because the worker cannot read from Kafka.",
    "Сообщения не поступают: обработчик не может читать из Kafka.",
  ],
  lost: ["Disconnected", "Нет связи"],
  lostHint: ["What you see may be out of date.", "Данные могли устареть."],
  unknown: ["There is no subscription “{name}”", "Подписки «{name}» нет"],
  unknownHint: ["It may have been removed.", "Возможно, её удалили."],
  welcome: ["What would you like to watch?", "За чем вы хотите следить?"],
  first: [
    "1. Bring in some posts, unless they arrive already: follow a feed or a channel, or drop a file.",
    "1. Если сообщения ещё не поступают, подключите ленту или канал либо загрузите файл.",
  ],
  addSource: ["Add a source or a file", "Добавить источник или файл"],
  second: [
    "2. Name a brand, a person or a topic, and its stories will gather here.",
    "2. Назовите бренд, человека или тему, и здесь соберутся сюжеты о них.",
  ],
  add: ["Add a subscription", "Добавить подписку"],
  removed: ["“{name}” has been removed.", "Подписка «{name}» удалена."],
});
const PATIENCE_MS = 15_000;
const STATES = {
  live: ["live", say("live"), say("liveHint")],
  "catching up": ["paused", say("behind"), say("behindHint")],
  "no worker": ["paused", say("noWorker"), say("noWorkerHint")],
  "no broker": ["lost", say("noBroker"), say("noBrokerHint")],
  lost: ["lost", say("lost"), say("lostHint")],
};
let subscriptions = null; // until they have loaded
let [asked, shown] = [0, 0]; // so that a slow answer cannot bring an older list back

export const allSubscriptions = () => subscriptions;
export const chosenSubscription = () => subscriptions?.find(({ name }) => name === route().name);

export async function loadSubscriptions() {
  const turn = ++asked;
  const loaded = await get("api/subscriptions", PATIENCE_MS);
  if (turn < shown) return;
  [subscriptions, shown] = [loaded, turn];
  if (!route().name && subscriptions.length) correct({ name: subscriptions[0].name });
  showSubscriptions();
}

const showSubscriptions = () => dispatchEvent(new Event("subscriptions"));

/** Takes the count from a list of stories, so that the sidebar agrees with the header. */
export function showMatched({ subscription, matched }) {
  const chosen = chosenSubscription();
  if (chosen?.name !== subscription) return;
  chosen.matched = matched;
  showSubscriptions();
}

export function showState(state) {
  const [className, label, title] = STATES[state];
  redraw(Object.assign($("#state"), { className, title }), label, () => label);
}

export function whyNone() {
  const action = { label: say("add"), run: addSubscription };
  const { name } = route();
  if (name) return { icon: "search", title: say("unknown", { name }), text: say("unknownHint"), action };
  const toSources = el("a.button", { href: link({ screen: "sources" }) }, say("addSource"));
  const text = el("span.steps", el("span", say("first")), toSources, el("span", say("second")));
  return { icon: "inbox", title: say("welcome"), text, action };
}

export const addSubscription = () =>
  askSubscription(null, async (name) => {
    await loadSubscriptions();
    go({ name }, {});
  });

async function showRemoved(name) {
  await loadSubscriptions();
  if (route().name === name) correct({ name: subscriptions[0]?.name ?? "" }, {});
  toast(say("removed", { name }));
}

$("#add").onclick = addSubscription;
$("#change").onclick = () =>
  askSubscription(chosenSubscription(), loadSubscriptions, (old) => askRemoval(old, showRemoved));

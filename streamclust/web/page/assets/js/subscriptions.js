// The subscriptions, their state, and the forms that change them.

import { at, get, send } from "./api.js";
import { ask } from "./dialogs.js";
import { $, fill, redraw } from "./dom.js";
import { correct, go, route } from "./route.js";

const PATIENCE_MS = 15_000;
const STATES = {
  live: ["live", "Live", "A worker is following the stream"],
  "catching up": ["paused", "Catching up", "A worker is reading older messages"],
  "no worker": [
    "paused",
    "No worker",
    "Nothing new will appear until `streamclust run` takes this subscription",
  ],
  "no broker": ["lost", "No broker", "Nothing can arrive, because the worker cannot read from Kafka"],
  lost: ["lost", "Disconnected", "What you see may be out of date"],
};
let subscriptions = null; // until they have loaded

export const allSubscriptions = () => subscriptions;
export const chosenSubscription = () => subscriptions?.find(({ name }) => name === route().name);

export async function loadSubscriptions() {
  subscriptions = await get("api/subscriptions", PATIENCE_MS);
  if (!route().name && subscriptions.length) correct({ name: subscriptions[0].name });
  showSubscriptions();
}

const showSubscriptions = () => dispatchEvent(new Event("subscriptions"));

/** Takes the count from a pushed front page, which is newer than the list's. */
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
  const action = { label: "Add a subscription", run: () => askSubscription() };
  const { name } = route();
  if (name)
    return {
      icon: "search",
      title: `There is no subscription “${name}”`,
      text: "It may have been removed.",
      action,
    };
  return {
    icon: "inbox",
    title: "What would you like to watch?",
    text: "Name a brand, a person or a topic, and its stories will gather here as they happen.",
    action,
  };
}

function askSubscription(old) {
  const dialog = $("#subscription-dialog");
  fill($("h2", dialog), old ? "Change the subscription" : "Add a subscription");
  $("[name=name]", dialog).readOnly = Boolean(old);
  $("#since").hidden = Boolean(old);
  $("#remove").hidden = $("#requery").hidden = !old;
  ask(dialog, old ? { name: old.name, query: old.query } : {}, async ({ query, since, ...values }) => {
    const name = values.name.trim();
    if (!old && subscriptions.some((one) => one.name === name)) throw new Error(`“${name}” is already there`);
    if (/\/|^\.*$/.test(name)) throw new Error("A name needs a letter or digit, and cannot hold a slash");
    await send("PUT", at(name), { query: query.trim() || name, since });
    await loadSubscriptions();
    if (!old) go({ name }, {});
  });
  if (old) $("[name=query]", dialog).focus();
}

function askRemoval() {
  const { name } = route();
  $("#subscription-dialog").close();
  fill($("#remove-title"), `Remove “${name}”?`);
  ask($("#remove-dialog"), {}, async () => {
    await send("DELETE", at(name));
    subscriptions = subscriptions.filter((one) => one.name !== name);
    correct({ name: subscriptions[0]?.name ?? "" }, {});
  });
}

$("#add").onclick = () => askSubscription();
$("#change").onclick = () => askSubscription(chosenSubscription());
$("#remove").onclick = askRemoval;

// The forms that add, change and remove a subscription. Each acts only on the version that the reader has seen.

import { at, get, ifVersion, send, withQuery } from "./api.js";
import { ask } from "./dialogs.js";
import { $, el, fill } from "./dom.js";
import { ApiError, explain } from "./errors.js";
import { field, formDialog, select } from "./forms.js";
import { postList } from "./post-list.js";
import { words } from "./words.js";

const say = words({
  add: ["Add a subscription", "Новая подписка"],
  change: ["Change the subscription", "Настройки подписки"],
  name: ["Name", "Название"],
  example: ["Sberbank", "Сбербанк"],
  query: ["Query", "Запрос"],
  fromName: ["The words of the name", "Слова из названия"],
  syntax: [
    "Words match in any inflection and either alphabet. You can also write {phrase}, {or}, {not}, {prefix}, {tag} and {author}. {all} is everything.",
    "Слова ищутся в любой форме, кириллицей и латиницей. Можно писать {phrase}, {or}, {not}, {prefix}, {tag} и {author}. {all} — все сообщения.",
  ],
  phrase: ['"a phrase"', '"целая фраза"'],
  or: ["OR", "ИЛИ"],
  not: ["-word", "-слово"],
  prefix: ["prefix*", "начало*"],
  tag: ["#tag", "#тег"],
  author: ["author:name", "author:имя"],
  requery: [
    "Under a new query, messages that no longer match are removed, and those that now match are read again.",
    "При смене запроса неподходящие сообщения удаляются, а подходящие читаются заново.",
  ],
  since: ["Start from", "Начать"],
  earliest: ["The earliest message", "С самого начала"],
  latest: ["Now", "С этого момента"],
  hours: ["{n} {n|hour|hours} ago", "{n} {n|час|часа|часов} назад"],
  week: ["7 days ago", "7 дней назад"],
  save: ["Save", "Сохранить"],
  toRemoval: ["Remove…", "Удалить…"],
  removal: ["Remove “{name}”?", "Удалить подписку «{name}»?"],
  warning: [
    "Its stories and messages will be deleted for everybody. This cannot be undone.",
    "Её сюжеты и сообщения будут удалены для всех. Отменить это нельзя.",
  ],
  remove: ["Remove", "Удалить"],
  looking: ["Looking at the latest messages…", "Смотрим последние сообщения…"],
  matches: [
    "It matches {matched} of the latest {read} {read|message|messages}.",
    "Подходит {matched} из {read} {read|последнего сообщения|последних сообщений|последних сообщений}.",
  ],
  nothingYet: [
    "No messages have arrived yet, so there is nothing to try the query on.",
    "Сообщений пока нет, поэтому проверить запрос не на чем.",
  ],
  noPreview: [
    "The latest messages cannot be read just now. You can still save.",
    "Последние сообщения сейчас недоступны. Сохранить можно и так.",
  ],
});
explain({
  name_taken: ["There is a subscription “{name}” already.", "Подписка «{name}» уже есть."],
  name_wordless: ["A name needs a letter or a digit.", "В названии нужна хотя бы одна буква или цифра."],
  name_long: ["A name can have {most} characters at most.", "Название не может быть длиннее {most} символов."],
  name_sign: [
    "A name cannot hold a backslash or an invisible character.",
    "В названии не может быть обратной косой черты и невидимых символов.",
  ],
  subscription_removed: [
    "Somebody has removed “{name}” meanwhile, so nothing was saved.",
    "Подписку «{name}» тем временем удалили, поэтому ничего не сохранено.",
  ],
  subscription_changed: [
    "Somebody has changed “{name}” meanwhile, and its query is now: {query}\nTo go ahead all the same, press the button again.",
    "Подписку «{name}» тем временем изменили, теперь её запрос: {query}\nЧтобы всё равно продолжить, нажмите кнопку ещё раз.",
  ],
  subscriptions_full: [
    "There can be {most} subscriptions at most. Remove one first.",
    "Подписок не может быть больше {most}. Сначала удалите ненужную.",
  ],
});
const TYPING_MS = 300;

const nameInput = el("input", { name: "name", required: "", autocomplete: "off", placeholder: say("example") });
const queryInput = el("input", { name: "query", autocomplete: "off", spellcheck: "false" });
const signs = ["phrase", "or", "not", "prefix", "tag", "author"].map((key) => [key, el("code", say(key))]);
const requery = el("small", say("requery"));
const since = field(
  say("since"),
  select({ name: "since" }, [
    ["earliest", say("earliest")],
    ["latest", say("latest")],
    ["6h", say("hours", { n: 6 })],
    ["24h", say("hours", { n: 24 })],
    ["7d", say("week")],
  ]),
);
const preview = el("div.preview", { "aria-live": "polite" });
const toRemoval = el("button.quiet.danger", { type: "button" }, say("toRemoval"));
const dialog = formDialog("subscription-dialog", {
  fields: [
    field(say("name"), nameInput),
    field(say("query"), queryInput, say("syntax", { ...Object.fromEntries(signs), all: el("code", "*") })),
    requery,
    preview,
    since,
  ],
  submit: say("save"),
  aside: toRemoval,
});
const removal = formDialog("remove-dialog", { fields: el("p", say("warning")), submit: say("remove"), isDangerous: true });
let [timer, turn] = [null, 0];

/** A pasted name may bring odd spaces, or letters in two parts. */
const typedName = () => nameInput.value.normalize().replace(/[\s\u200b]+/g, " ").trim();

/** `subscription` is null for a new one. */
export function askSubscription(subscription, onSaved, onRemove) {
  const old = subscription && { ...subscription };
  fill($("h2", dialog), say(old ? "change" : "add"));
  nameInput.readOnly = since.hidden = Boolean(old);
  toRemoval.hidden = requery.hidden = !old;
  toRemoval.onclick = () => {
    dialog.close();
    onRemove(old);
  };
  ask(dialog, old ? { name: old.name, query: old.query } : {}, async ({ query, since }) => {
    const name = old?.name ?? typedName();
    if (!/[\p{L}\p{N}_]/u.test(name)) throw new ApiError(422, { code: "name_wordless" }); // a name such as ".." cannot be sent in a URL
    const body = { query: query.trim() || null, since };
    if (old) await changeSeen(old, "PUT", body);
    else await send("PUT", at(name), body, { headers: { "if-none-match": "*" } });
    await onSaved(name);
  });
  queryInput.required = Boolean(old);
  if (old) queryInput.focus();
  fill(preview);
  showPreview();
}

export function askRemoval(old, onRemoved) {
  fill($("h2", removal), say("removal", old));
  ask(removal, {}, async () => {
    await changeSeen(old, "DELETE").catch((error) => {
      if (error.status !== 404) throw error; // a colleague was quicker
    });
    await onRemoved(old.name);
  });
}

/** Once the reader has been told of a colleague's change, the next try may replace it. */
async function changeSeen(old, method, body) {
  try {
    await send(method, at(old.name), body, { headers: ifVersion(old.version) });
  } catch (error) {
    if (error.code === "subscription_changed") old.version = error.values.version;
    throw error;
  }
}

async function showPreview() {
  const [mine, name, query] = [++turn, typedName(), queryInput.value.trim()];
  queryInput.placeholder = say("fromName");
  if (!name && !query) return fill(preview);
  if (!preview.firstChild) fill(preview, el("p", say("looking")));
  preview.ariaBusy = "true";
  const found = await get(withQuery("api/preview", { name, query })).catch((error) => error);
  if (mine !== turn) return;
  preview.ariaBusy = null;
  if (found instanceof Error) return fill(preview, el("p", found.isOutage ? say("noPreview") : found.message));
  queryInput.placeholder = found.query;
  fill(preview, el("p", say(found.read ? "matches" : "nothingYet", found)), postList(found.examples));
}

nameInput.oninput = queryInput.oninput = () => {
  clearTimeout(timer);
  timer = setTimeout(showPreview, TYPING_MS);
};

// Where posts come from: live sources with their health, and files.

import { send } from "../api.js";
import { ask } from "../dialogs.js";
import { $, el, fill } from "../dom.js";
import { ApiError, explain } from "../errors.js";
import { fileCard } from "../file-card.js";
import { joined, moment } from "../format.js";
import { field, formDialog } from "../forms.js";
import { longList } from "../long-list.js";
import { toast } from "../notices.js";
import { addScreen, refreshPage } from "../screens.js";
import { addSubscription, allSubscriptions } from "../subscriptions.js";
import { words } from "../words.js";

const say = words({
  title: ["Sources", "Источники"],
  next: [
    "Next, say what to watch. A subscription gathers the posts that match it into stories.",
    "Теперь укажите, за чем следить. Подписка собирает подходящие сообщения в сюжеты.",
  ],
  subscribe: ["Add a subscription", "Добавить подписку"],
  live: ["Live sources", "Постоянные источники"],
  address: ["Address", "Адрес"],
  addressHint: [
    "A site or its feed, a Telegram @channel, a Mastodon tag's page, or a Bluesky Jetstream.",
    "Сайт или его лента, @канал в Telegram, страница тега в Mastodon или Jetstream сети Bluesky.",
  ],
  add: ["Add", "Добавить"],
  known: ["That is a source already.", "Такой источник уже есть."],
  listed: [
    "The list's {n} {n|feed is a source|feeds are sources} now.",
    "Из списка {n|подключена|подключены|подключено} {n} {n|лента|ленты|лент}.",
  ],
  files: ["Files", "Файлы"],
  drop: ["Drop files here, or choose them", "Перетащите файлы сюда или выберите их"],
  dropHint: [
    "Excel, CSV, JSON, a feed, a chat, a platform's archive, or an OPML list of feeds.",
    "Excel, CSV, JSON, лента, чат, архив соцсети или список лент в OPML.",
  ],
  ok: ["Working", "Работает"],
  failing: ["Failing", "Сбой"],
  waiting: ["Starting", "Подключается"],
  "no collector": ["Not being read", "Не читается"],
  noCollector: [
    "Nothing reads the sources just now. If this lasts, ask your administrator to start the collector.",
    "Источники сейчас никто не читает. Если это не пройдёт, попросите администратора запустить сборщик.",
  ],
  posts: ["{posts} {posts|post|posts}", "{posts} {posts|сообщение|сообщения|сообщений}"],
  skipped: ["{skipped} skipped", "пропущено: {skipped}"],
  lastPost: ["latest: {time}", "последнее: {time}"],
  checked: ["checked: {time}", "проверен: {time}"],
  retry: ["{reason} Next try: {time}.", "{reason} Следующая попытка: {time}."],
  earlier: ["Last trouble, {time}: {reason}", "Последняя неполадка, {time}: {reason}"],
  fixed: ["Set by the administrator", "Задан администратором"],
  remove: ["Remove", "Удалить"],
  removeNamed: ["Remove {address}", "Удалить {address}"],
  removal: ["Remove this source?", "Удалить источник?"],
  removalHint: [
    "It will no longer be read, nor will any feeds that it lists. The posts that it gave stay.",
    "Он больше не будет читаться, как и перечисленные в нём ленты. Полученные сообщения останутся.",
  ],
});
explain({
  source_address: [
    "That is not an address. Write one like https://example.com/feed.xml or @channel.",
    "Это не адрес. Напишите, например, https://example.com/feed.xml или @channel.",
  ],
  source_private: [
    "That is on the server or in a private network. Only your administrator can add such a source.",
    "Это адрес на самом сервере или во внутренней сети. Такой источник может добавить только администратор.",
  ],
  source_host: ["The site {host} cannot be found.", "Сайт {host} не найден."],
  source_channel: [
    "There is no such public Telegram channel, or it allows no preview.",
    "Такого открытого канала в Telegram нет, либо у него закрыт предпросмотр.",
  ],
  source_list: ["That is not a list of feeds with web addresses.", "Это не список лент с веб-адресами."],
  source_refused: ["The site answered with error {status}.", "Сайт ответил ошибкой {status}."],
  source_silent: ["The site cannot be reached.", "Не удаётся связаться с сайтом."],
  source_no_feed: ["There is no feed at this address.", "По этому адресу нет ленты."],
  source_gap: [
    "Some posts may be missing. The server's log says why.",
    "Часть сообщений могла не поступить. Причина указана в журнале сервера.",
  ],
  source_failed: [
    "It could not be read. The server's log says why.",
    "Прочитать не удалось. Причина указана в журнале сервера.",
  ],
  sources_full: [
    "There can be {most} sources at most. Remove some first.",
    "Источников не может быть больше {most}. Сначала удалите ненужные.",
  ],
});
const WORST_FIRST = ["failing", "waiting", "no collector", "ok"];

const removal = formDialog("source-dialog", {
  title: say("removal"),
  fields: [el("p", el("code")), el("p", say("removalHint"))],
  submit: say("remove"),
  isDangerous: true,
});
const files = el("ol.entries"); // it outlives the screen, so that no upload ends unseen
let hasUploaded = false;

function open(root) {
  const next = el(
    "section.card.panel.bar.next",
    { hidden: "" },
    el("p", say("next")),
    el("button.primary", { onclick: addSubscription }, say("subscribe")),
  );
  const [list, unread] = [longList(sourceRow), el("p.remark", { hidden: "" }, say("noCollector"))];
  let sources = [];
  fill(
    root,
    next,
    el("section.card.panel", el("h2", say("live")), addressForm(() => sources), unread, list.element),
    el("section.card.panel", el("h2", say("files")), dropZone(root), files),
  );
  return async (_, load) => {
    sources = await load("api/sources");
    sources.sort((one, other) => WORST_FIRST.indexOf(one.state) - WORST_FIRST.indexOf(other.state));
    list.show(sources.slice(0, list.limit), sources.length);
    unread.hidden = sources[0]?.state !== "no collector";
    const wasHidden = next.hidden;
    next.hidden = allSubscriptions().length > 0 || !(sources.length || hasUploaded);
    if (wasHidden && !next.hidden) next.scrollIntoView({ block: "nearest" });
  };
}

function addressForm(known) {
  const input = el("input", { name: "url", required: "", autocomplete: "off", spellcheck: "false" });
  const [button, output] = [el("button.primary", say("add")), el("output", { role: "alert" })];
  const form = el("form.add-source", field(say("address"), input), button, el("small", say("addressHint")), output);
  form.onsubmit = async (event) => {
    event.preventDefault();
    const before = known();
    fill(output);
    try {
      const [added] = await (await send("POST", "api/sources", { url: input.value })).json();
      if (before.some(({ id }) => id === added.id)) toast(say("known"));
      form.reset();
      refreshPage();
    } catch (error) {
      fill(output, error.message);
    }
  };
  return form;
}

function dropZone(root) {
  const input = el("input", { type: "file", multiple: "" });
  const zone = el("label.drop", input, el("b", say("drop")), el("small", say("dropHint")));
  input.onchange = () => {
    take(input.files);
    input.value = "";
  };
  // Anywhere on the screen, or a near miss would make the browser open the file.
  root.ondragover = (event) => event.dataTransfer.types.includes("Files") && event.preventDefault();
  root.ondrop = (event) => {
    if (event.dataTransfer.files.length) event.preventDefault();
    take(event.dataTransfer.files);
  };
  return zone;
}

function take(chosen) {
  for (const file of chosen) {
    if (/\.opml$/i.test(file.name)) addList(file).catch((error) => toast(`${file.name}: ${error.message}`));
    else files.prepend(fileCard(file, () => (hasUploaded = true)));
  }
}

async function addList(file) {
  const added = await (await send("POST", "api/sources", { opml: await file.text() })).json();
  toast(say("listed", { n: added.length }));
  refreshPage();
}

function sourceRow(source) {
  const { address, state, last_post, last_success } = source;
  const facts = joined(
    say("posts", source),
    source.skipped && say("skipped", source),
    last_post && say("lastPost", { time: moment(last_post) }),
    last_success && say("checked", { time: moment(last_success) }),
  );
  const label = say("removeNamed", source);
  const isFixed = source.origin === "settings" && !source.listed_in;
  return el(
    "div.source",
    el("b", address),
    isFixed
      ? el("small", say("fixed"))
      : el("button.quiet", { "aria-label": label, onclick: () => askRemoval(source) }, say("remove")),
    el("small.facts", el("span.mark", { "data-state": state }, say(state)), facts),
    source.last_error && trouble(source),
  );
}

function trouble({ state, due, last_error_at, last_error_code, last_error_values }) {
  const error = { code: last_error_code ?? "source_failed", values: last_error_values };
  const reason = new ApiError(422, error).message;
  if (state === "failing") return el("output.facts", say("retry", { reason, time: moment(due) }));
  return el("small.facts", say("earlier", { reason, time: moment(last_error_at) }));
}

function askRemoval({ id, address }) {
  fill($("code", removal), address);
  ask(removal, {}, async () => {
    await send("DELETE", `api/sources/${id}`).catch((error) => {
      if (error.status !== 404) throw error; // a colleague was quicker
    });
    refreshPage();
  });
}

addScreen({ id: "sources", title: say("title"), shared: true, live: true, style: "setup.css", open });

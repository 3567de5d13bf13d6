// One dropped file. It is first only read, so that the reader can check it, since posts cannot be taken back.

import { request, withQuery } from "./api.js";
import { el, fill } from "./dom.js";
import { explain } from "./errors.js";
import { field, select, zoneOptions } from "./forms.js";
import { postList } from "./post-list.js";
import { reasonName } from "./reasons.js";
import { refreshPage } from "./screens.js";
import { words } from "./words.js";

const say = words({
  reading: ["Reading…", "Читаем…"],
  adding: ["Adding…", "Добавляем…"],
  found: [
    "It holds {taken} {taken|post|posts}. Nothing has been added yet.",
    "В файле {taken} {taken|сообщение|сообщения|сообщений}. Пока ничего не добавлено.",
  ],
  added: [
    "{taken} {taken|post has|posts have} been added.",
    "{taken|Добавлено|Добавлены|Добавлено} {taken} {taken|сообщение|сообщения|сообщений}.",
  ],
  skipped: ["Skipped: {n}. {reason}", "Пропущено: {n}. {reason}"],
  rows: ["rows: {rows}", "строки: {rows}"],
  undated: [
    "{n} {n|post has|posts have} no time that can be read.",
    "Сообщений без распознанного времени: {n}.",
  ],
  encoding: [
    "It was read as {encoding}. If the letters look wrong, choose another encoding.",
    "Файл прочитан в кодировке {encoding}. Если буквы искажены, выберите другую.",
  ],
  leftOut: ["These files of the archive hold no posts: {names}", "В этих файлах архива нет сообщений: {names}"],
  cutOff: [
    "The feed is cut off, so its last entries are missing.",
    "Лента оборвана, последних записей в ней нет.",
  ],
  options: ["How to read it", "Как читать файл"],
  textColumn: ["Column of the text", "Столбец с текстом"],
  timeColumn: ["Column of the time", "Столбец со временем"],
  authorColumn: ["Column of the author", "Столбец с автором"],
  automatic: ["Automatic", "Автоматически"],
  dateOrder: ["Order in dates", "Порядок в датах"],
  dayFirst: ["Day first: 31/12", "Сначала день: 31.12"],
  monthFirst: ["Month first: 12/31", "Сначала месяц: 12/31"],
  zone: ["Time zone, if dates name none", "Часовой пояс, если он не указан"],
  chosenEncoding: ["Encoding", "Кодировка"],
  add: ["Add the posts", "Добавить сообщения"],
  discard: ["Discard", "Убрать"],
  close: ["Close", "Закрыть"],
  large: [
    "A file can have 256 MB at most. Compress it, or split it.",
    "Файл не может быть больше 256 МБ. Сожмите или разделите его.",
  ],
  again: [
    "Some posts may have been added. Try again: repeats count once.",
    "Часть сообщений могла добавиться. Повторите: повторы учитываются один раз.",
  ],
});
explain({
  file_empty: ["The file is empty.", "Файл пуст."],
  file_unreadable: [
    "The file cannot be read. It may be damaged or cut off.",
    "Файл не удаётся прочитать. Возможно, он повреждён или оборван.",
  ],
  file_format: [
    "No posts were found in it. Use a spreadsheet, CSV, JSON, a feed, a chat or a platform's archive.",
    "Сообщений в нём не нашлось. Подойдут таблица, CSV, JSON, лента, чат или архив соцсети.",
  ],
  file_columns: [
    "It is not clear which column holds the text. Name it below. The columns are: {columns}",
    "Неясно, в каком столбце текст. Укажите его ниже. Столбцы: {columns}",
  ],
  file_no_column: [
    "The file has no such column. Its columns are: {columns}",
    "Такого столбца в файле нет. Столбцы: {columns}",
  ],
  file_all_skipped: [
    "None of its rows gave a post. If the text is under an unusual name, give that below.",
    "Ни одна строка не дала сообщения. Если поле с текстом названо необычно, укажите его ниже.",
  ],
  file_dates: [
    "It is not clear whether its dates have the day or the month first. Choose below.",
    "Неясно, что стоит в датах первым: день или месяц. Выберите ниже.",
  ],
  file_encoding: ["It is in another encoding. Choose that below.", "У файла другая кодировка. Выберите её ниже."],
  file_packed: [
    "This archive cannot be opened here. Unpack it, and drop its files.",
    "Этот архив здесь не открыть. Распакуйте его и загрузите файлы.",
  ],
  file_huge: ["It is too large when unpacked. Split it.", "После распаковки файл слишком велик. Разделите его."],
  stream_full: [
    "There is no room for more posts until a subscription has read the earlier ones.",
    "Для новых сообщений нет места, пока подписки не прочитают прежние.",
  ],
  disk_full: ["The server's disk is nearly full.", "На диске сервера почти не осталось места."],
});
const MOST_BYTES = 256 << 20;
const PATIENCE_MS = 30 * 60_000;
const ENCODINGS = ["utf-8", "utf-16-le", "windows-1251", "koi8-r", "cp866", "windows-1250", "windows-1252"];
const SOLVED_BY_OPTIONS = /^file_(columns|no_column|all_skipped|dates|encoding)$/;

export function fileCard(file, onAdded) {
  const [result, options] = [el("div.receipt", { role: "status" }), optionsForm()];
  const details = el("details", el("summary", say("options")), options);
  const add = el("button.primary", { onclick: () => send(false) }, say("add"));
  const discard = el("button", { onclick: () => card.remove() }, say("discard"));
  const card = el("li.file", el("h3", file.name), result, details, el("p.actions", add, discard));
  let turn = 0;

  async function send(isDry) {
    const mine = ++turn;
    add.hidden = true;
    details.hidden = discard.hidden = !isDry;
    fill(result, el("p", say(isDry ? "reading" : "adding")));
    const address = withQuery("api/messages", { ...chosen(options), name: file.name, dry_run: isDry });
    const answer = await request(address, { method: "POST", body: file }, PATIENCE_MS)
      .then((response) => response.json())
      .catch((error) => error);
    if (mine !== turn) return;
    discard.hidden = false;
    if (answer instanceof Error) return showError(answer, isDry);
    fill(result, receipt(answer, isDry));
    add.hidden = !isDry || !answer.taken;
    if (isDry) return;
    fill(discard, say("close")).focus();
    onAdded();
    refreshPage();
  }

  function showError(error, isDry) {
    fill(result, el("output", error.message), !isDry && error.isOutage && el("p", say("again")));
    add.hidden = !error.isOutage || isDry;
    details.open ||= SOLVED_BY_OPTIONS.test(error.code);
  }

  options.onchange = () => send(true);
  if (file.size <= MOST_BYTES) {
    send(true);
  } else {
    fill(result, el("output", say("large")));
    details.hidden = add.hidden = true;
  }
  return card;
}

function optionsForm() {
  const column = (name, label) => field(label, el("input", { name, placeholder: say("automatic") }));
  const automatic = ["", say("automatic")];
  const orders = [automatic, ["dmy", say("dayFirst")], ["mdy", say("monthFirst")]];
  return el(
    "form.options",
    { onsubmit: () => false },
    column("text", say("textColumn")),
    column("ts", say("timeColumn")),
    column("author", say("authorColumn")),
    field(say("dateOrder"), select({ name: "date_order" }, orders)),
    field(say("zone"), select({ name: "timezone" }, zoneOptions())),
    field(say("chosenEncoding"), select({ name: "encoding" }, [automatic, ...ENCODINGS.map((name) => [name, name])])),
  );
}

function chosen(form) {
  const { date_order, timezone, encoding, ...columns } = Object.fromEntries(new FormData(form));
  const named = Object.entries(columns).filter(([, column]) => column.trim());
  return { date_order, timezone, encoding, field: named.map(([name, column]) => `${name}=${column.trim()}`) };
}

function receipt({ taken, skipped, rows, undated, encoding, left_out, cut_off, examples }, isDry) {
  const skip = ([reason, n]) => {
    const first = rows[reason] ?? [];
    const numbers = first.join(", ") + (n > first.length ? "…" : "");
    // Many posts on one line of JSON share its number, which then tells nothing.
    const where = first.length >= Math.min(n, 2) ? ` (${say("rows", { rows: numbers })})` : "";
    return `${say("skipped", { n, reason: reasonName(reason) })}${where}.`;
  };
  const remarks = [
    ...Object.entries(skipped).map(skip),
    left_out.length && say("leftOut", { names: left_out.join(", ") }),
    cut_off && say("cutOff"),
    undated && say("undated", { n: undated }),
    isDry && encoding && say("encoding", { encoding }),
  ];
  return [
    el("p", say(isDry ? "found" : "added", { taken })),
    el("ul.remarks", remarks.filter(Boolean).map((remark) => el("li", remark))),
    isDry && postList(examples),
  ];
}

// Saves what the list or the open story shows as a file.

import { at, download } from "./api.js";
import { shownBoard } from "./board.js";
import { ask } from "./dialogs.js";
import { $, el, fill } from "./dom.js";
import { timezone } from "./format.js";
import { field, formDialog, select } from "./forms.js";
import { toast } from "./notices.js";
import { shownStories } from "./story-list.js";
import { shownPanel } from "./story-view.js";
import { orderOf } from "./toolbar.js";
import { LANGUAGE, words } from "./words.js";

const say = words({
  title: ["Export", "Экспорт"],
  rows: ["Rows", "Строки"],
  hint: ["The time range, the search and the filters apply.", "Период, поиск и фильтры учитываются."],
  shown: ["The stories on the screen: {n}", "Сюжеты на экране: {n}"],
  stories: ["All the stories: {n}", "Все сюжеты: {n}"],
  messages: ["Messages, each with its story: {n}", "Сообщения с их сюжетами: {n}"],
  story: ["This story's messages: {n}", "Сообщения этого сюжета: {n}"],
  format: ["Format", "Формат"],
  xlsx: ["Excel workbook", "Книга Excel"],
  html: ["HTML report", "Отчёт в HTML"],
  download: ["Download", "Скачать"],
  incomplete: [
    "Saved. Some messages of that time are no longer kept, and are not in it.",
    "Сохранено. Часть сообщений за это время уже не хранится, и в файле их нет.",
  ],
});
const rows = select({ name: "rows" }, []);
const formats = select({ name: "format" }, [
  ["xlsx", say("xlsx")],
  ["csv", "CSV"],
  ["json", "JSON"],
  ["html", say("html")],
]);
const dialog = formDialog("export-dialog", {
  title: say("title"),
  fields: [field(say("rows"), rows, say("hint")), field(say("format"), formats)],
  submit: say("download"),
});

/** Each of the `choices` has its number of rows `n`, and the `path` and `parameters` that give them. */
function askExport(name, choices) {
  fill(
    rows,
    Object.entries(choices).map(([value, { n }]) => el("option", { value }, say(value, { n }))),
  );
  const save = async ({ rows, format }, signal) => {
    const { path = "/export", parameters } = choices[rows];
    if (!(await download(at(name, path, { ...parameters, format, timezone, language: LANGUAGE }), signal)))
      toast(say("incomplete"));
  };
  ask(dialog, {}, save, { isAbortable: true });
}

$("#export").onclick = () => {
  const { view, selection, totals } = shownBoard();
  const [story, order] = [shownStories().map(({ id }) => id), orderOf(view)];
  const all = { n: totals.stories, parameters: { ...selection, order, whole: true } };
  askExport(view.name, {
    shown: { n: story.length, parameters: { ...selection, order, story } },
    ...(totals.stories > story.length && { stories: all }),
    messages: { n: totals.messages - totals.expired, parameters: { ...selection, what: "messages" } },
  });
};

$("#export-story").onclick = () => {
  const { name, story, selection } = shownPanel();
  const n = story.size - story.expired;
  askExport(name, { story: { n, path: `/stories/${story.id}/export`, parameters: selection } });
};

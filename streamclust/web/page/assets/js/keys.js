// Keyboard shortcuts. They go by the key's place, so they work in a Russian layout too.

import { $, el } from "./dom.js";
import { go, route } from "./route.js";
import { words } from "./words.js";

const say = words({
  title: ["Keyboard", "Клавиши"],
  close: ["Close", "Закрыть"],
  J: ["Next story", "Следующий сюжет"],
  K: ["Previous story", "Предыдущий сюжет"],
  Enter: ["Open it", "Открыть его"],
  Esc: ["Close the story, or clear the search", "Закрыть сюжет или очистить поиск"],
  "/": ["Search", "Поиск"],
  U: ["Update the ranking", "Обновить порядок"],
  M: ["Mute the open story", "Скрыть открытый сюжет"],
  P: ["Pin its headline", "Закрепить его заголовок"],
  G: ["Merge it", "Объединить его с другим"],
  A: ["Add a subscription", "Добавить подписку"],
  "?": ["These shortcuts", "Этот список"],
});

const press = (selector) => () => $(selector).checkVisibility() && $(selector).click();

/** Moves along the list, and takes the panel along if that is open. */
const step = (by) => () => {
  const rows = [...document.querySelectorAll("#stories .row")].filter((row) => row.checkVisibility());
  const current = $("#stories [aria-current]") ?? document.activeElement;
  const row = rows[rows.includes(current) ? rows.indexOf(current) + by : 0];
  row?.focus();
  if (route().story) row?.click();
};

const SHORTCUTS = [
  ["KeyJ", "J", step(1)],
  ["KeyK", "K", step(-1)],
  [null, "Enter"],
  ["Escape", "Esc", () => go(route().story ? { story: null } : { q: null, offset: null })],
  ["Slash", "/", () => $("#search input").select()],
  ["KeyU", "U", press("#held button")],
  ["KeyM", "M", press("#mute")],
  ["KeyP", "P", press("#pin")],
  ["KeyG", "G", press("#merge")],
  ["KeyA", "A", press("#add")],
  ["Shift+Slash", "?", () => dialog.showModal()],
];

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || $("dialog[open]")) return;
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Escape") setTimeout(() => event.target.blur()); // after a search box has cleared itself
    return;
  }
  const place = (event.shiftKey ? "Shift+" : "") + event.code;
  const shortcut =
    SHORTCUTS.find(([, key]) => key.toLowerCase() === event.key) ??
    SHORTCUTS.find(([code]) => code === place);
  if (!shortcut) return;
  event.preventDefault();
  shortcut[2]();
});

const dialog = el(
  "dialog",
  { "aria-labelledby": "keys-title" },
  el("h2", { id: "keys-title" }, say("title")),
  el(
    "dl",
    SHORTCUTS.map(([, key]) => [el("dt", el("kbd", key)), el("dd", say(key))]),
  ),
  el("footer", el("button", { onclick: () => dialog.close() }, say("close"))),
);
document.body.append(dialog);
$("#show-keys").onclick = () => dialog.showModal();

// The words and icons of index.html.

import { icon } from "./dom.js";
import { wordDocument, words } from "./words.js";

wordDocument(
  words({
    subscriptions: ["Subscriptions", "Подписки"],
    add: ["Add subscription", "Новая подписка"],
    keys: ["Keyboard", "Клавиши"],
    screens: ["Screens", "Разделы"],
    export: ["Export", "Экспорт"],
    settings: ["Settings", "Настройки"],
    volume: ["Volume over time", "Сообщения по времени"],
    others: ["Everything else", "Всё остальное"],
    close: ["Close the story", "Закрыть сюжет"],
    pin: ["Pin", "Закрепить"],
    pinHeadline: ["Pin the headline", "Закрепить заголовок"],
    merge: ["Merge", "Объединить"],
    unmerge: ["Undo the last merge", "Отменить последнее объединение"],
    exportStory: ["Export the story", "Экспортировать сюжет"],
    timeline: ["Timeline", "Хронология"],
  }),
);

for (const element of document.querySelectorAll("[data-icon]")) element.prepend(icon(element.dataset.icon));

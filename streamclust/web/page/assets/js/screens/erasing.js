// Erasing by an author's name or a post's id, as when somebody asks to be forgotten.

import { el, fill } from "../dom.js";
import { askErasure } from "../erase-dialog.js";
import { field } from "../forms.js";
import { addScreen } from "../screens.js";
import { words } from "../words.js";

const say = words({
  title: ["Erase", "Стирание"],
  about: [
    "Erasing removes posts from every subscription for good, and keeps them out if they are sent again. You will see what would go before you confirm. Files that were exported, backups and Kafka's own topic are not changed.",
    "Стёртые сообщения навсегда исчезают из всех подписок и не принимаются повторно. Перед подтверждением вы увидите, что будет стёрто. Выгруженные файлы, резервные копии и сам топик Kafka не меняются.",
  ],
  byAuthor: ["All posts by an author", "Все сообщения автора"],
  author: ["Author", "Автор"],
  authorHint: ["The whole name, in any case, with or without @.", "Имя целиком, в любом регистре, с @ или без."],
  byId: ["One post", "Одно сообщение"],
  id: ["Id", "Идентификатор"],
  idHint: ["As an export shows it.", "Такой, как в выгрузке."],
  source: ["Source", "Источник"],
  sourceHint: ["If it is empty, that id goes from every source.", "Если не указан, поиск идёт по всем источникам."],
  find: ["Show what would go", "Показать, что будет стёрто"],
});

function open(root) {
  const input = (name, required) => el("input", { name, required, autocomplete: "off", spellcheck: "false" });
  fill(
    root,
    el("p.about", say("about")),
    form(say("byAuthor"), field(say("author"), input("author", ""), say("authorHint"))),
    form(
      say("byId"),
      field(say("id"), input("id", ""), say("idHint")),
      field(say("source"), input("source"), say("sourceHint")),
    ),
  );
  return async () => {};
}

function form(title, ...fields) {
  const element = el("form.card.panel", el("h2", title), el("div.options", fields), el("p", el("button", say("find"))));
  element.onsubmit = (event) => {
    event.preventDefault();
    const given = [...new FormData(element)].map(([name, value]) => [name, value.trim()]).filter(([, value]) => value);
    if (given.length) askErasure([Object.fromEntries(given)], () => element.reset());
  };
  return element;
}

addScreen({ id: "erasing", title: say("title"), shared: true, open });

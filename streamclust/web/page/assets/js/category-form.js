// The form in which a subscription's categories are written, or accepted from a proposal.

import { at, get, ifVersion, send } from "./api.js";
import { ask } from "./dialogs.js";
import { $, el, fill, icon } from "./dom.js";
import { explain } from "./errors.js";
import { formDialog } from "./forms.js";
import { refreshPage } from "./screens.js";
import { words } from "./words.js";

const say = words({
  title: ["Categories", "Категории"],
  hint: [
    "Give each a name and a few example words, in English or Russian. Related words are learnt from the messages. A query works too, and always gets its matches.",
    "Дайте каждой название и несколько слов-примеров на русском или английском. Близкие слова подбираются по сообщениям. Можно написать и запрос: всё найденное по нему попадёт в категорию.",
  ],
  name: ["Name", "Название"],
  examples: ["Example words or a query", "Слова-примеры или запрос"],
  add: ["Add a category", "Добавить категорию"],
  remove: ["Remove this category", "Удалить эту категорию"],
  propose: ["Propose", "Предложить"],
  proposing: ["Reading the messages…", "Читаем сообщения…"],
  proposed: [
    "{n} {n|category is|categories are} proposed. Change or remove any, and save.",
    "Предложено категорий: {n}. Исправьте или удалите лишние и сохраните.",
  ],
  nothing: [
    "There is nothing more to propose from the messages so far.",
    "По имеющимся сообщениям больше предложить нечего.",
  ],
  save: ["Save", "Сохранить"],
  inCategory: ["“{name}”: {reason}", "«{name}»: {reason}"],
});
explain({
  categories_changed: [
    "Somebody has changed the categories meanwhile. Their changes are now in this list beside yours. Check it, and save again.",
    "Тем временем категории кто-то изменил. Эти изменения добавлены в список рядом с вашими. Проверьте его и сохраните ещё раз.",
  ],
  too_many_categories: ["There can be {limit} categories at most.", "Категорий не может быть больше {limit}."],
  category_twice: [
    "Two categories are named “{name}”. Remove or rename one.",
    "Две категории называются «{name}». Удалите или переименуйте одну.",
  ],
  category_name: [
    "Each category needs a name, of {limit} characters at most.",
    "У каждой категории должно быть название не длиннее {limit} символов.",
  ],
  category_other: [
    "“{name}” is there by itself, for the messages that fit no category. Choose another name.",
    "«{name}» создаётся само — для сообщений вне категорий. Выберите другое название.",
  ],
  category_too_long: [
    "The examples of “{name}” are longer than {limit} characters.",
    "Примеры для «{name}» длиннее {limit} символов.",
  ],
  category_empty: ["“{name}” needs some example words.", "Для «{name}» нужны слова-примеры."],
  category_tone: [
    "“{name}” cannot depend on tone. Each category is split by tone anyway.",
    "«{name}» не может зависеть от тональности. Она и так считается для каждой категории.",
  ],
  unknown_category: [
    "There is no category “{name}”. It may have been renamed.",
    "Категории «{name}» нет. Возможно, её переименовали.",
  ],
});

const [rows, remark] = [el("ul.category-rows"), el("small", { role: "status" })];
const add = el("button", { type: "button", onclick: () => $("input", addRow()).focus() }, icon("plus"), say("add"));
const proposal = el("button", { type: "button" }, say("propose"));
const dialog = formDialog("category-dialog", {
  title: say("title"),
  fields: [el("small", say("hint")), rows, el("p.button-row", add, proposal), remark],
  submit: say("save"),
});
let opened = 0;

function addRow(category = { name: "", examples: "" }) {
  const input = (key) =>
    el("input", { value: category[key], placeholder: say(key), "aria-label": say(key), autocomplete: "off" });
  const remove = () => {
    row.remove();
    add.focus();
  };
  const button = el("button.quiet", { type: "button", "aria-label": say("remove"), onclick: remove }, icon("close"));
  const row = el("li", input("name"), input("examples"), button);
  return rows.appendChild(row);
}

function valueOf(row) {
  const [name, examples] = [...row.querySelectorAll("input")].map((input) => input.value.trim());
  return { name, examples };
}

const isBlank = ({ name, examples }) => !name && !examples;
const typed = () => [...rows.children].map(valueOf).filter((one) => !isBlank(one));
const has = (list, one) => list.some(({ name, examples }) => name === one.name && examples === one.examples);
const removeRows = (isGone) => [...rows.children].filter((row) => isGone(valueOf(row))).forEach((row) => row.remove());

/** With `proposing`, it starts with a proposal. */
export async function askCategories(name, proposing = false) {
  let seen = await get(at(name, "/categories"));
  opened++;
  fill(rows);
  fill(remark);
  seen.categories.length ? seen.categories.forEach((one) => addRow(one)) : addRow();
  proposal.onclick = () => propose(name);
  ask(dialog, {}, async () => {
    fill(remark);
    try {
      await send("PUT", at(name, "/categories"), { categories: typed() }, { headers: ifVersion(seen.version) });
    } catch (error) {
      if (error.code === "categories_changed") seen = takeIn(seen, await get(at(name, "/categories")));
      if (error.values?.category) error.message = say("inCategory", { name: error.values.category, reason: error.message });
      throw error;
    }
    refreshPage();
  });
  if (proposing) proposal.click();
}

/** Brings a colleague's changes into the form. A category that both have changed then stands there twice. */
function takeIn(before, now) {
  removeRows((one) => has(before.categories, one) && !has(now.categories, one));
  for (const one of now.categories) if (!has(before.categories, one) && !has(typed(), one)) addRow(one);
  return now;
}

async function propose(name) {
  const mine = opened;
  fill(remark, say("proposing"));
  const found = await get(at(name, "/categories/proposal")).catch((error) => error);
  if (mine !== opened) return;
  if (found instanceof Error) return fill(remark, found.message);
  const fresh = found.categories.filter((one) => !typed().some((own) => own.name === one.name || own.examples === one.examples));
  if (fresh.length) removeRows(isBlank);
  fresh.forEach((one) => addRow(one));
  fill(remark, fresh.length ? say("proposed", { n: fresh.length }) : say("nothing"));
}

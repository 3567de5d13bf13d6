// The controls that choose the stories: time range, search, filters and order.

import { categoryName, OTHER } from "./breakdowns.js";
import { $, redraw } from "./dom.js";
import { select } from "./forms.js";
import { rangePicker } from "./range-picker.js";
import { rangeName } from "./ranges.js";
import { correct, go, link, route } from "./route.js";
import { toneOf } from "./selection.js";
import { TONES, toneName } from "./tone.js";
import { words } from "./words.js";

const say = words({
  search: ["Search", "Поиск"],
  searchLabel: ["Search the messages", "Поиск по сообщениям"],
  tone: ["Tone", "Тональность"],
  anyTone: ["Any tone", "Любой тон"],
  category: ["Category", "Категория"],
  anyCategory: ["Any category", "Все категории"],
  order: ["Order of stories", "Порядок сюжетов"],
  best: ["Best first", "Сначала главные"],
  size: ["Largest first", "Сначала крупные"],
  negative: ["Most negative first", "Сначала негативные"],
  reach: ["Widest reach first", "Сначала по охвату"],
  showHidden: ["Muted and spam", "Скрытое и спам"],
  back: ["Back to the stories", "Вернуться к сюжетам"],
});
const TYPING_MS = 350;
const ORDERS = ["size", "negative", "reach"];
const search = $("#search input");
const picker = rangePicker();
let typing;
let typedAddress = null; // of a search that is still being typed

/** Another choice is another list, which starts at its top. */
const choose = (changes, move = go) => move({ ...changes, offset: null });

/** The API's order for a view. */
export function orderOf(view) {
  if (ORDERS.includes(view.order)) return view.order;
  return rangeName(view) === "now" && !view.q ? "recent" : "best";
}

export function showToolbar(view, span, totals) {
  picker.show(view, span);
  if (search.value.trim() !== (view.q ?? "") && !typing) search.value = view.q ?? "";
  $("#toggle-hidden").textContent = say(view.hidden ? "back" : "showHidden");

  const orders = ORDERS.filter((order) => order !== "reach" || totals?.reach || view.order === order);
  showChoice(
    "tone",
    toneOf(view),
    say("anyTone"),
    TONES.map((tone) => [tone, toneName(tone)]),
  );
  showChoice(
    "order",
    view.order,
    say("best"),
    orders.map((order) => [order, say(order)]),
  );
}

/** A category in the address is offered even if it is gone, so that it can be chosen away. */
export function showCategories(view, categories) {
  const names = new Set([...categories.map(({ name }) => name), categories.length && OTHER, view.category]);
  const options = [...names].filter(Boolean).map((name) => [name, categoryName(name)]);
  showChoice("category", view.category, say("anyCategory"), options);
}

/** Fills the place of that name with a menu for the address's parameter of that name. */
function showChoice(name, value, usual, options) {
  const place = $(`#choose-${name}`);
  const onchange = ({ target }) => choose({ [name]: target.value });
  redraw(
    place,
    options,
    () => options.length && select({ "aria-label": say(name), onchange }, [["", usual], ...options]),
  );
  if (options.length) place.firstChild.value = options.some(([one]) => one === value) ? value : "";
}

/** Typing on is the same search, and takes no further step in the history. Any other change is a new one. */
function runSearch() {
  const q = search.value.trim();
  const goesOn = link({}) === typedAddress && q.startsWith(route().q ?? "");
  clearTimeout(typing);
  typing = null;
  choose({ q }, goesOn ? correct : go);
  typedAddress = document.activeElement === search ? link({}) : null;
}

$("#toolbar").prepend(picker.element);
Object.assign(search, { placeholder: say("search"), ariaLabel: say("searchLabel") });
search.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(runSearch, TYPING_MS);
};
search.onblur = () => (typedAddress = null);
$("#search").onsubmit = (event) => {
  event.preventDefault();
  runSearch();
  $("#list-title").focus({ preventScroll: true }); // which puts a phone's keyboard away
};
$("#toggle-hidden").onclick = () => choose({ hidden: route().hidden ? null : 1 });

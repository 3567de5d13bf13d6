// The controls above the list: time range, search, hidden stories and export.

import { at, download } from "./api.js";
import { chosenRange, selection } from "./board.js";
import { ask } from "./dialogs.js";
import { $, el, fill } from "./dom.js";
import { toast } from "./notices.js";
import { RANGES, rangeName } from "./ranges.js";
import { correct, go, route } from "./route.js";

const TYPING_MS = 350;
const search = $("#search input");
let typing;

export function showToolbar() {
  const view = route();
  for (const button of $("#ranges").children) button.ariaPressed = button.value === rangeName(view);
  if (search.value.trim() !== (view.q ?? "") && !typing) search.value = view.q ?? "";
  $("#toggle-hidden").textContent = view.hidden ? "Back to the stories" : "Muted and spam";
  $("#toggle-hidden").hidden = Boolean(view.q);
}

/** Asks for a format, and downloads one story's messages or else the present view. */
export function askExport(story) {
  $("#export-title").textContent = story ? "Export this story's messages" : "Export";
  $("#export-rows").hidden = Boolean(story);
  ask($("#export-dialog"), {}, async ({ what, format }) => {
    const address = story
      ? at(route().name, `/stories/${story}/export`, { format })
      : at(route().name, "/export", { what, format, ...selection() });
    if (!(await download(address))) toast("Saved. Some messages of that time are no longer kept, and are not in it.");
  });
}

function askRange() {
  const local = (seconds) => new Date(seconds * 1000).toLocaleString("sv").slice(0, 16).replace(" ", "T");
  const { since, until } = chosenRange() ?? { since: Date.now() / 1000 - 86400, until: Date.now() / 1000 };
  ask($("#range-dialog"), { since: local(since), until: local(until + 59) }, (values) => {
    const [since, until] = [values.since, values.until].map((text) => Date.parse(text) / 1000);
    if (!(since < until)) throw new Error("The range must end after it starts");
    go({ range: null, since, until });
  });
}

function runSearch() {
  clearTimeout(typing);
  typing = null;
  (route().q ? correct : go)({ q: search.value.trim(), hidden: null });
}

fill(
  $("#ranges"),
  [...RANGES].map(([range, { label, title }]) => {
    const choose = () => go({ range: range === "now" ? null : range, since: null, until: null });
    return el("button", { value: range, title, onclick: range === "custom" ? askRange : choose }, label);
  }),
);
search.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(runSearch, TYPING_MS);
};
$("#search").onsubmit = (event) => {
  event.preventDefault();
  runSearch();
  search.blur();
};
$("#toggle-hidden").onclick = () => go({ hidden: route().hidden ? null : 1 });
$("#export").onclick = () => askExport();

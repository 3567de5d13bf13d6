// The controls above the list: time range, search, hidden stories and export.

import { at, download } from "./api.js";
import { selection } from "./board.js";
import { ask } from "./dialogs.js";
import { $ } from "./dom.js";
import { toast } from "./notices.js";
import { rangePicker } from "./range-picker.js";
import { correct, go, route } from "./route.js";

const TYPING_MS = 350;
const search = $("#search input");
const picker = rangePicker();
let typing;

export function showToolbar(view, span) {
  picker.show(view, span);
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

function runSearch() {
  clearTimeout(typing);
  typing = null;
  (route().q ? correct : go)({ q: search.value.trim(), hidden: null });
}

$("#toolbar").prepend(picker.element);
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

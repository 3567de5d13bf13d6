// Keyboard shortcuts. They go by the key's place, so they work in a Russian layout too.

import { $, el, fill } from "./dom.js";
import { go, route } from "./route.js";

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
  ["KeyJ", "J", "Next story", step(1)],
  ["KeyK", "K", "Previous story", step(-1)],
  [null, "Enter", "Open it"],
  [
    "Escape",
    "Esc",
    "Close the story, or clear the search",
    () => go(route().story ? { story: null } : { q: null }),
  ],
  ["Slash", "/", "Search", () => $("#search input").select()],
  ["KeyU", "U", "Update the ranking", press("#held button")],
  ["KeyM", "M", "Mute the open story", press("#mute")],
  ["KeyP", "P", "Pin its headline", press("#pin")],
  ["KeyG", "G", "Merge it", press("#merge")],
  ["KeyA", "A", "Add a subscription", press("#add")],
  ["Shift+Slash", "?", "These shortcuts", () => $("#keys-dialog").showModal()],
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
  shortcut[3]();
});

fill(
  $("#keys-dialog dl"),
  SHORTCUTS.map(([, key, meaning]) => [el("dt", el("kbd", key)), el("dd", meaning)]),
);
$("#show-keys").onclick = () => $("#keys-dialog").showModal();

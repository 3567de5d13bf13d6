// A list that says how long it is, and shows more on request.

import { el, redraw } from "./dom.js";
import { refreshPage } from "./screens.js";
import { words } from "./words.js";

const say = words({
  part: ["{shown} of {total}", "{shown} из {total}"],
  more: ["Show more", "Показать ещё"],
});

/** The line under a list. `show(shown, total)` words it, and offers more while some are left. */
export function moreLine(onMore) {
  const [text, button] = [el("span", { tabindex: -1 }), el("button", { onclick: onMore }, say("more"))];
  const element = el("p.more", { hidden: "" }, text, button);
  function show(shown, total) {
    text.textContent = say("part", { shown, total });
    if (shown >= total && document.activeElement === button) text.focus({ preventScroll: true });
    button.hidden = shown >= total;
    element.hidden = !total;
  }
  return { element, show };
}

/** Load `limit` items, and give them to `show(items, total)`. Asking for more raises `limit`, and reloads. */
export function longList(drawItem, { step = 20, reload = refreshPage } = {}) {
  const items = el("ol.entries");
  const more = moreLine(() => {
    list.limit += step;
    reload();
  });
  const list = {
    element: el("div", items, more.element),
    limit: step,
    show(shown, total) {
      redraw(items, shown, () => shown.map((item) => el("li", drawItem(item))));
      more.show(shown.length, total);
    },
  };
  return list;
}

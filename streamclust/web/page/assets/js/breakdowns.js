// What the screens of categories and of the comparison share.

import { download, withQuery } from "./api.js";
import { drawChart } from "./chart.js";
import { el, icon } from "./dom.js";
import { toast } from "./notices.js";
import { LANGUAGE, words } from "./words.js";

export const OTHER = "other";

const say = words({ other: ["Other", "Прочее"], save: ["Save as Excel", "Сохранить как Excel"] });

export const categoryName = (name) => (name === OTHER ? say("other") : name);

/** To a tenth of a point, so that a small category does not read as none. */
export const share = new Intl.NumberFormat(LANGUAGE, { style: "percent", minimumFractionDigits: 1 }).format;

export const dot = (colour) => el("i.dot", { "data-colour": colour });

/** The button that saves what a screen shows. `offer(path, parameters)` tells it which request that came from. */
export function workbookButton() {
  const element = el("button", { "aria-label": say("save"), disabled: "" }, icon("download"), "Excel");
  function offer(path, parameters) {
    const address = withQuery(path, { ...parameters, format: "xlsx" });
    element.onclick = () => download(address).catch((error) => toast(error.message));
    element.disabled = false;
  }
  return { element, offer };
}

/** A bar for each of the `days`, which are dates in the reader's zone. */
export function drawDays(element, days, series) {
  element.hidden = !days.length;
  if (element.hidden) return;
  const [start, end] = [days[0], days.at(-1)].map((day) => new Date(`${day}T00:00`));
  drawChart(element, { since: start / 1000, until: end.setDate(end.getDate() + 1) / 1000 }, series);
}

/** A table that scrolls sideways by itself where the screen is too narrow for it. */
export const sideBySide = (label, heads, rows) =>
  el(
    "div.side-by-side",
    { role: "region", "aria-label": label, tabindex: 0 },
    el(
      "table",
      el("thead", el("tr", heads.map((head) => el("th", { scope: "col" }, head)))),
      el("tbody", rows.map(([head, ...cells]) => el("tr", el("th", { scope: "row" }, head), cells.map((cell) => el("td", cell))))),
    ),
  );

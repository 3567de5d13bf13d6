// The chart above the list: the selected messages over time, by story or by tone.

import { barsThatFit, drawChart, stress, unchartedText } from "./chart.js";
import { COLOURS, colourLeaders, colourOf } from "./colours.js";
import { $, el, fill } from "./dom.js";
import { duration, period } from "./format.js";
import { inSteps, rangeName, rangeOf, recentRange } from "./ranges.js";
import { go } from "./route.js";
import { isFiltered } from "./selection.js";
import { shownStories, showStories } from "./story-list.js";
import { toneSeries } from "./tone.js";
import { words } from "./words.js";

const say = words({
  title: ["Messages per {step}", "Сообщения, шаг: {step}"],
  others: ["Everything else", "Всё остальное"],
  story: ["By story", "Сюжеты"],
  tone: ["By tone", "Тон"],
});
const LAST_MOMENT = 0.001; // a range includes its end, while a bar's end belongs to the next bar
const [section, chart, withOthers, modes] = ["", ".chart", "input", ".segments"].map((part) =>
  $(`#volume ${part}`),
);

export function clearVolume() {
  section.hidden = true;
}

/** What to chart beside the list as it stands: the `range`, the `leaders`, and the API's `parameters` for them. */
export function planVolume(view, span) {
  const best = shownStories().toSorted((a, b) => (view.order ? 0 : b.score - a.score));
  const first = best.slice(0, COLOURS);
  const isRecent = rangeName(view) === "now" && !isFiltered(view) && !view.hidden;
  const range = isRecent ? recentRange(span, first) : rangeOf(view, span);
  const { since: start, until: end, steps } = inSteps(range, barsThatFit($("#board")));
  const leaders = view.chart === "tone" ? [] : first;
  const parameters = { start, end, steps, story: leaders.map(({ id }) => id) };
  return { range, leaders, parameters, key: JSON.stringify(parameters) };
}

export function showVolume(view, selection, { range, leaders, parameters: { start, end, steps } }, volume) {
  const byTone = view.chart === "tone";
  colourLeaders(leaders);
  const stories = leaders.map(({ id, headline }, row) => ({
    id,
    label: headline,
    colour: colourOf(id),
    counts: volume.stories[row].counts,
  }));
  const others = { label: say("others"), counts: volume.others };
  const series = () => (withOthers.checked || !stories.length ? [...stories, others] : stories);
  const onRange = (since, until) =>
    go({
      range: null,
      since: Math.max(since, selection.since ?? since), // the outer bars may reach past the range
      until: Math.min(until - LAST_MOMENT, selection.until ?? until),
      offset: null,
    });
  Object.assign(section, { hidden: false, ariaBusy: null });
  withOthers.onchange = () => drawChart(chart, volume, byTone ? toneSeries(volume.tones) : series(), onRange);
  withOthers.onchange();
  withOthers.parentElement.hidden = byTone;
  for (const button of modes.children) button.ariaPressed = (button.value === "tone") === byTone;
  $("h2", section).textContent = say("title", { step: duration((end - start) / steps) });
  $("header p", section).textContent = period(range.since, range.until);
  $("footer p", section).textContent = unchartedText(volume.uncharted);
  showStories();
}

fill(
  modes,
  ["story", "tone"].map((mode) =>
    el("button", { value: mode, onclick: () => go({ chart: mode === "tone" ? mode : null }) }, say(mode)),
  ),
);
$("#stories").onpointerover = $("#stories").onpointerleave = (event) =>
  stress(chart, event.target.closest("li")?.dataset.id);

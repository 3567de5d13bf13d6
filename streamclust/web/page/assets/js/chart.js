// Volume over time as stacked bars, and sparklines.

import { $, el, fill, redraw, svg } from "./dom.js";
import { clock, compact, count, day, number, period, year } from "./format.js";
import { inSteps } from "./ranges.js";
import { words } from "./words.js";

const say = words({
  uncharted: [
    "Not in the chart, being earlier or undated: {n}.",
    "Более ранние и недатированные, которых нет на графике: {n}.",
  ],
});
const pointers = new WeakMap(); // a plot -> the event whose bar it shows the figures of

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const percent = (share) => `${share * 100}%`;
const height = (n) => (n < 10_000 ? number(n) : compact(n)); // "2,5 тыс." would not fit beside the chart

/** Accounts for the messages that a list counts and its chart has no bar for. */
export const unchartedText = (n) => (n > 0 ? say("uncharted", { n }) : "");

export const barsThatFit = (element) => Math.min(100, Math.max(32, Math.floor(element.clientWidth / 7)));

/**
 * `series` is a list of {id, label, colour, counts}, lowest first.
 * `onRange(since, until)`, if given, is called when the reader drags across the bars.
 */
export function drawChart(element, { since, until }, series, onRange) {
  if (element.querySelector(".dragging")) return;
  const before = $(".plot", element);
  const [pointer, hadFocus] = [pointers.get(before), before === document.activeElement];
  redraw(element, [since, until, series, element.clientWidth], () => {
    const totals = series[0].counts.map((_, step) => sum(series.map((one) => one.counts[step])));
    const top = roundUp(Math.max(...totals));
    const label = `${count(sum(totals), "message")}, ${period(since, until)}`;
    const plot = el(
      "div.plot",
      { role: "img", tabindex: -1, "aria-label": label },
      [0, 0.5, 1].map((share) =>
        el("div.level", { style: { bottom: percent(share) } }, el("span", height(top * share))),
      ),
      bars(series, totals.length, top),
      ticks(since, until, totals.length, element.clientWidth),
    );
    followPointer(plot, series, (step) => since + ((until - since) * step) / totals.length, onRange);
    return plot;
  });
  // New messages must not take away the figures that are being read.
  if (pointer) $(".plot", element).onpointermove(pointer);
  if (hadFocus) $(".plot", element).focus({ preventScroll: true });
}

/** Dims the other stories' bars. */
export function stress(element, id) {
  for (const path of element.querySelectorAll("path"))
    path.classList.toggle("stressed", path.dataset.id === `${id}`);
}

export function sparkline(counts) {
  const top = Math.max(4, ...counts); // or a lone message would look like a spike
  const points = counts.map((count, step) => `${step},${1 - count / top}`).join(" ");
  const end = Math.max(1, counts.length - 1);
  return svg(
    "svg",
    { class: "sparkline", viewBox: `0 0 ${end} 1`, preserveAspectRatio: "none", "aria-hidden": true },
    svg("polygon", { points: `0,1 ${points} ${end},1` }),
    svg("polyline", { points }),
  );
}

/** The top of a chart: the least round number that holds `value`, and whose half is a whole number. */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10]
    .map((m) => Math.round(m * power))
    .find((top) => top >= value && top % 2 === 0);
}

function bars(series, steps, top) {
  const floor = Array(steps).fill(top);
  const paths = series.map(({ id, colour, counts }) => {
    const d = counts.map((count, step) =>
      count ? `M${step + 0.11} ${(floor[step] -= count)}h.78v${count}h-.78z` : "",
    );
    return svg("path", { d: d.join(""), "data-id": id, "data-colour": colour });
  });
  return svg("svg", { viewBox: `0 0 ${steps} ${top}`, preserveAspectRatio: "none" }, paths);
}

function ticks(since, until, barCount, width) {
  const grid = inSteps({ since, until }, Math.max(3, width / 72));
  const step = (grid.until - grid.since) / grid.steps;
  // A day's name stands under the middle of its bar, or it could be taken for that of the bar before.
  const shift = Math.round((until - since) / barCount / 3600) === 24 ? 0.5 / barCount : 0;
  const label = (time) => {
    if (step > 45 * 86400) return `${day(time)} ${year(time)}`;
    if (step < 60) return `${clock(time)}:${`${time % 60}`.padStart(2, "0")}`;
    return step >= 86400 || clock(time) === "00:00" ? day(time) : clock(time);
  };
  return Array.from({ length: grid.steps }, (_, index) => grid.since + index * step)
    .map((time) => [time, (time - since) / (until - since)])
    .filter(([, share]) => share >= 0 && share < 0.97)
    .map(([time, share]) => el("span.tick", { style: { left: percent(share + shift) } }, label(time)));
}

function followPointer(plot, series, timeAt, onRange) {
  const steps = series[0].counts.length;
  const [band, tooltip] = [el("div.band"), el("div.tooltip.card")];
  let anchor = null;

  const stepsUnder = (event) => {
    const { left, width } = plot.getBoundingClientRect();
    const step = Math.min(steps - 1, Math.max(0, Math.floor(((event.clientX - left) / width) * steps)));
    return [Math.min(step, anchor ?? step), Math.max(step, anchor ?? step) + 1];
  };
  const leave = () => {
    anchor = null;
    plot.classList.remove("dragging");
    pointers.delete(plot);
    band.remove();
    tooltip.remove();
  };

  const point = (event) => {
    pointers.set(plot, event);
    const [from, to] = stepsUnder(event);
    Object.assign(band.style, { left: percent(from / steps), width: percent((to - from) / steps) });
    const beside = (step) => `calc(${percent(step / steps)} + 8px)`;
    Object.assign(
      tooltip.style,
      from + to < steps ? { left: beside(to), right: "" } : { left: "", right: beside(steps - from) },
    );
    const lines = series.map(({ label, colour, counts }) => {
      const total = sum(counts.slice(from, to));
      return (
        total &&
        el("p", el("i.dot", { "data-colour": colour }), el("span.label", label), el("b", number(total)))
      );
    });
    plot.append(band, fill(tooltip, el("small", period(timeAt(from), timeAt(to))), lines));
  };
  plot.onpointermove = point;
  // A finger leaves as soon as it lifts, so its figures stay until something else takes the focus.
  plot.onpointerleave = (event) => event.pointerType === "mouse" && leave();
  plot.onpointercancel = plot.onblur = leave;
  plot.onpointerdown = (event) => {
    point(event);
    if (event.button || !onRange) return;
    [anchor] = stepsUnder(event);
    plot.classList.add("dragging");
    plot.setPointerCapture(event.pointerId);
  };
  plot.onpointerup = (event) => {
    const [from, to] = stepsUnder(event);
    anchor = null;
    plot.classList.remove("dragging");
    if (to - from === 1) return;
    leave();
    onRange(timeAt(from), timeAt(to));
  };
}

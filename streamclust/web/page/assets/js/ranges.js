// Time ranges. They count back from the stream's newest message, since a replayed stream lies in the past.

const [MINUTE, HOUR, DAY] = [60, 3600, 86400];
const STEPS = [
  1,
  5,
  15,
  MINUTE,
  5 * MINUTE,
  15 * MINUTE,
  30 * MINUTE,
  HOUR,
  2 * HOUR,
  3 * HOUR,
  6 * HOUR,
  12 * HOUR,
  DAY,
  2 * DAY,
  3 * DAY,
  7 * DAY,
];
const [EVENING, MORNING] = [18, 9];

const lasting = (seconds) => (span) => ({ since: span.last - seconds, until: span.last });
const whole = (span) => ({ since: span.counted_since, until: span.last });

/** The night that ends on the day of the newest message, by the reader's clock. */
function overnight(span) {
  const on = (days, hour) => {
    const time = new Date(span.last * 1000);
    time.setDate(time.getDate() + days);
    return time.setHours(hour, 0, 0, 0) / 1000;
  };
  return { since: on(-1, EVENING), until: on(0, MORNING) };
}

export const RANGES = new Map([
  ["now", whole],
  ["1h", lasting(HOUR)],
  ["night", overnight],
  ["24h", lasting(DAY)],
  ["7d", lasting(7 * DAY)],
  ["all", whole],
  ["custom", whole],
]);

const hasTimes = (view) => +view.since < +view.until;

/** The one of `names` that a view has chosen. */
export function rangeName(view, names = [...RANGES.keys()], usual = names[0]) {
  if (hasTimes(view)) return view.range === "night" && names.includes("night") ? "night" : "custom";
  return names.includes(view.range) && view.range !== "custom" ? view.range : usual;
}

export const rangeOf = (view, span, name = rangeName(view)) =>
  hasTimes(view) ? { since: +view.since, until: +view.until } : RANGES.get(name)(span);

/** What the chart of the live ranking covers: a round time that holds the start of the leading stories. */
export function recentRange(span, leaders) {
  const age = leaders.length
    ? span.last - Math.min(...leaders.map((story) => story.first_seen ?? span.last))
    : Infinity;
  const length = [HOUR, 6 * HOUR, DAY, 3 * DAY, 7 * DAY].find((length) => length >= age) ?? Infinity;
  return { since: Math.max(span.counted_since, span.last - length), until: span.last };
}

/** Widens a range to about `most` round steps, or fewer, that start on the local clock's round times. */
export function inSteps({ since, until }, most) {
  const least = (until - since) / most;
  const step = STEPS.find((step) => step >= least) ?? Math.ceil(least / DAY) * DAY;
  const offset = new Date(until * 1000).getTimezoneOffset() * MINUTE;
  const floor = (time) => Math.floor((time - offset) / step) * step + offset;
  const [start, stop] = [floor(since), floor(until) + step];
  return { since: start, until: stop, steps: Math.round((stop - start) / step) };
}

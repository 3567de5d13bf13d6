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
  7 * DAY,
];
const [EVENING, MORNING] = [18, 9];

const lasting = (seconds) => (span) => ({ since: span.last - seconds, until: span.last });
const whole = (span) => ({ since: span.counted_since, until: span.last });

/** The latest night that has reached midnight. */
function overnight(span) {
  const on = (days, hour) => {
    const time = new Date(span.last * 1000);
    time.setDate(time.getDate() + days);
    return time.setHours(hour, 0, 0, 0) / 1000;
  };
  return { since: on(-1, EVENING), until: on(0, MORNING) };
}

export const RANGES = new Map([
  ["now", { label: "Now", title: "Happening now", of: whole }],
  ["1h", { label: "1h", title: "Top stories of the latest hour", of: lasting(HOUR) }],
  ["night", { label: "Overnight", title: "Top stories overnight", of: overnight }],
  ["24h", { label: "24h", title: "Top stories of the latest 24 hours", of: lasting(DAY) }],
  ["7d", { label: "7d", title: "Top stories of the latest 7 days", of: lasting(7 * DAY) }],
  ["all", { label: "All", title: "Top stories of all time", of: whole }],
  [
    "custom",
    {
      label: "Custom",
      title: "Top stories of the chosen time",
      of: (_, view) => ({ since: +view.since, until: +view.until }),
    },
  ],
]);

export function rangeName(view) {
  if (+view.since < +view.until) return "custom";
  return RANGES.has(view.range) && view.range !== "custom" ? view.range : "now";
}

export const rangeOf = (view, span) => RANGES.get(rangeName(view)).of(span, view);

/** What the chart of the live ranking covers: a round time that holds the start of most leading stories. */
export function recentRange(span, leaders) {
  const ages = leaders.map((story) => span.last - story.first_seen).sort((a, b) => a - b);
  const age = ages[Math.floor(ages.length * 0.7)] ?? Infinity;
  const length = [HOUR, 6 * HOUR, DAY, 3 * DAY, 7 * DAY].find((length) => length >= age) ?? Infinity;
  return { since: Math.max(span.first, span.last - length), until: span.last };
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

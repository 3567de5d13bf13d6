// Numbers and times as people read them. Times are Unix seconds, shown in the browser's time zone.

const formatter = (options) => {
  const { format } = new Intl.DateTimeFormat("en-GB", options);
  return (seconds) => format(seconds * 1000);
};

export const clock = formatter({ hour: "2-digit", minute: "2-digit" });
export const day = formatter({ day: "numeric", month: "short" });
export const year = formatter({ year: "numeric" });
export const number = new Intl.NumberFormat("en").format;
export const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;

const languages = new Intl.DisplayNames("en", { type: "language" });
export const language = (code) => languages.of(code);

export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
export const joined = (...parts) => parts.filter(Boolean).join(" · ");

const now = () => Date.now() / 1000;
const date = (seconds) => (year(seconds) === year(now()) ? day(seconds) : `${day(seconds)} ${year(seconds)}`);

/** "14:05" today, else "31 Jul, 14:05"; with the year if that is not this one. */
export function moment(seconds) {
  if (seconds == null) return "";
  return date(seconds) === date(now()) ? clock(seconds) : `${date(seconds)}, ${clock(seconds)}`;
}

export function period(since, until) {
  if (since == null || moment(since) === moment(until)) return moment(since);
  if (date(since) === date(until)) return `${date(since)}, ${clock(since)}–${clock(until)}`;
  const first = year(since) === year(until) ? day(since) : date(since);
  return `${first}, ${clock(since)} – ${date(until)}, ${clock(until)}`;
}

export function duration(seconds) {
  const units = [
    [86400, "day"],
    [3600, "hour"],
    [60, "minute"],
    [1, "second"],
  ];
  const [size, unit] = units.find(([size]) => seconds >= size);
  return count(seconds / size, unit).replace(/^1 /, "");
}

// Numbers and times as people read them. Times are Unix seconds, shown in the browser's time zone.

import { LANGUAGE, words } from "./words.js";

const nouns = words({
  message: ["{n} {n|message|messages}", "{n} {n|сообщение|сообщения|сообщений}"],
  story: ["{n} {n|story|stories}", "{n} {n|сюжет|сюжета|сюжетов}"],
  author: ["{n} {n|author|authors}", "{n} {n|автор|автора|авторов}"],
  reach: ["reach {reach}", "охват {reach}"],
});
const LOCALE = { en: "en-GB", ru: "ru" }[LANGUAGE];

const formatter = (options) => {
  const { format } = new Intl.DateTimeFormat(LOCALE, options);
  return (seconds) => format(seconds * 1000);
};

export const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
export const clock = formatter({ hour: "2-digit", minute: "2-digit" });
export const day = formatter({ day: "numeric", month: "short" });
export const year = formatter({ year: "numeric" });
export const number = new Intl.NumberFormat(LANGUAGE).format;
export const compact = new Intl.NumberFormat(LANGUAGE, { notation: "compact" }).format;
export const percent = new Intl.NumberFormat(LANGUAGE, { style: "percent" }).format;

const languages = new Intl.DisplayNames(LANGUAGE, { type: "language" });
export const language = (code) => languages.of(code);

/** `count(3, "story")` is "3 stories". */
export const count = (n, noun) => nouns(noun, { n });
export const reachText = (reach) => reach && nouns("reach", { reach: compact(reach) });
export const joined = (...parts) => parts.filter(Boolean).join(" · ");

const now = () => Date.now() / 1000;
const date = (seconds) => (year(seconds) === year(now()) ? day(seconds) : `${day(seconds)} ${year(seconds)}`);

/** "14:05" today, else "31 Jul, 14:05"; with the year if that is not this one. */
export function moment(seconds) {
  if (seconds == null) return "";
  return date(seconds) === date(now()) ? clock(seconds) : `${date(seconds)}, ${clock(seconds)}`;
}

export function period(since, end) {
  const until = Math.round(end);
  if (since == null || moment(since) === moment(until)) return moment(since);
  if (date(since) === date(until)) return `${date(since)}, ${clock(since)}–${clock(until)}`;
  const first = year(since) === year(until) ? day(since) : date(since);
  return `${first}, ${clock(since)} – ${date(until)}, ${clock(until)}`;
}

/** "5 minutes", or just "minute". */
export function duration(seconds) {
  const units = [
    [86400, "day"],
    [3600, "hour"],
    [60, "minute"],
    [1, "second"],
  ];
  const [size, unit] = units.find(([size]) => seconds >= size);
  const style = { style: "unit", unit, unitDisplay: "long", maximumFractionDigits: 1 };
  return new Intl.NumberFormat(LANGUAGE, style).format(seconds / size).replace(/^1\s/, "");
}

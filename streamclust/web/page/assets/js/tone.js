// Tone, as a name and as a bar.

import { el } from "./dom.js";
import { joined, number } from "./format.js";
import { words } from "./words.js";

export const TONES = ["negative", "neutral", "positive"];

export const toneName = words({
  negative: ["Negative", "Негатив"],
  neutral: ["Neutral", "Нейтрально"],
  positive: ["Positive", "Позитив"],
  unknown: ["Tone not known", "Тональность неизвестна"],
});

const countedIn = (split) => [...TONES, "unknown"].filter((tone) => split[tone]);

/** `split` counts the messages of each tone. The bar is as wide as its place. */
export function toneBar(split) {
  const label = joined(...countedIn(split).map((tone) => `${toneName(tone)} ${number(split[tone])}`));
  return el(
    "span.tone-bar",
    { role: "img", title: label, "aria-label": label },
    countedIn(split).map((tone) => el("i", { "data-colour": tone, style: { "flex-grow": split[tone] } })),
  );
}

/** The series of a chart, from each tone's counts in its steps. */
export const toneSeries = (tones) =>
  countedIn(tones).map((tone) => ({ label: toneName(tone), colour: tone, counts: tones[tone] }));

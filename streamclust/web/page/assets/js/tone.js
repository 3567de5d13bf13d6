// Tone, as a name and as a bar.

import { el } from "./dom.js";
import { joined, number } from "./format.js";
import { words } from "./words.js";

export const TONES = ["negative", "neutral", "positive"];

export const toneName = words({
  negative: ["Negative", "Негатив"],
  neutral: ["Neutral", "Нейтрально"],
  positive: ["Positive", "Позитив"],
});

/** `split` counts the messages of each tone. The bar is as wide as its place. */
export function toneBar(split) {
  const label = joined(...TONES.map((tone) => `${toneName(tone)} ${number(split[tone])}`));
  return el(
    "span.tone-bar",
    { role: "img", title: label, "aria-label": label },
    TONES.map((tone) => split[tone] && el("i", { "data-colour": tone, style: { "flex-grow": split[tone] } })),
  );
}

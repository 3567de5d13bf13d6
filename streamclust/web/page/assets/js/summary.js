// The line under the subscription's name, which counts the selected messages.

import { $, el, redraw } from "./dom.js";
import { count, joined, percent, period, reachText } from "./format.js";
import { toneBar } from "./tone.js";
import { words } from "./words.js";

const say = words({
  counts: ["{messages} in {n} {n|story|stories}", "{messages} в {n} {n|сюжете|сюжетах|сюжетах}"],
  expired: ["{messages} ({n} no longer kept)", "{messages} ({n} уже не {n|хранится|хранятся|хранятся})"],
  hidden: ["{n} more in muted and spam", "ещё {n} в скрытом и спаме"],
  negative: ["{share} negative", "{share} негатива"],
});

export function showSummary({ since, until }, totals) {
  redraw($("#totals"), [since, until, totals], () => {
    if (!totals) return null;
    const { messages, stories, expired, hidden, reach, tone } = totals;
    const all = count(messages, "message");
    const judged = messages - tone.unknown;
    return [
      el(
        "span",
        joined(
          say("counts", {
            messages: expired ? say("expired", { messages: all, n: expired }) : all,
            n: stories,
          }),
          period(since, until),
          reachText(reach),
          hidden && say("hidden", { n: hidden }),
        ),
      ),
      judged && el("span.tone", toneBar(tone), say("negative", { share: percent(tone.negative / judged) })),
    ];
  });
}

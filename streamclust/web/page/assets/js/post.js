// One post, as a card.

import { el, outsideLink } from "./dom.js";
import { joined, moment, reachText } from "./format.js";
import { richText } from "./markup.js";
import { words } from "./words.js";

const say = words({
  original: ["Original", "Оригинал"],
  unfold: ["Show all", "Показать целиком"],
  fold: ["Show less", "Свернуть"],
});
const [MOST_CHARACTERS, MOST_LINES] = [420, 8]; // past which a post is folded

/** `matches` are the words that a search found. `action`, some controls, stands at the end of its first line. */
export function postCard({ text, author, source, ts, url, reach }, { matches = [], action } = {}) {
  const body = el("p.text", { dir: "auto" }, richText(text, matches));
  const toggle = el("button.quiet", { type: "button", onclick: () => fold(!body.matches(".folded")) });
  const fold = (isFolded) => {
    body.classList.toggle("folded", isFolded);
    toggle.textContent = say(isFolded ? "unfold" : "fold");
  };
  const isLong = (shown) => shown.length > MOST_CHARACTERS || shown.split("\n").length > MOST_LINES;
  if (isLong(body.textContent)) fold(!matches.length); // or the match might be out of sight
  const original = url && outsideLink(url, say("original"));
  return el(
    "article.message",
    el(
      "header",
      author && el("b", el("bdi", author)),
      el("bdi", joined(source, moment(ts), reachText(reach))),
      original instanceof Node && original,
      action && el("span.actions", action),
    ),
    body,
    isLong(body.textContent) && toggle,
  );
}

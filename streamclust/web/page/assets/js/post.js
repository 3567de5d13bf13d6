// One post, as a card.

import { el, outsideLink } from "./dom.js";
import { joined, moment, number } from "./format.js";

const LONG = 420; // characters past which a message is folded
const ADDRESS = /(https?:\/\/[^\s<>"«»]*[^\s<>"«».,;:!?…'()[\]*])/i;
const ENTITIES = {
  amp: "&",
  lt: "<",
  gt: ">",
  quot: '"',
  "#39": "'",
  nbsp: " ",
  laquo: "«",
  raquo: "»",
  mdash: "—",
};
const ENTITY = new RegExp(`&(?:amp;)*(${Object.keys(ENTITIES).join("|")});`, "g"); // those that platforms leave in

export function postCard({ text, author, source, ts, url }, { count = 1, action } = {}) {
  const parts = text
    .replace(ENTITY, (_, name) => ENTITIES[name])
    .split(ADDRESS)
    .map((part, index) => (index % 2 ? outsideLink(part) : part));
  const body = el("p.text", { dir: "auto" }, parts);
  const unfold = ({ target }) =>
    (target.textContent = body.classList.toggle("folded") ? "Show all" : "Show less");
  body.classList.toggle("folded", text.length > LONG || text.split("\n").length > 8);
  const original = url && outsideLink(url, "Original");
  return el(
    "article.message",
    el(
      "header",
      author && el("b", el("bdi", author)),
      el("bdi", joined(source, moment(ts))),
      original instanceof Node && original,
      count > 1 && el("span.mark", `${number(count)} copies`),
      action,
    ),
    body,
    body.matches(".folded") && el("button.quiet", { type: "button", onclick: unfold }, "Show all"),
  );
}

// A story's messages, a page at a time, with copies folded.

import { at, get } from "./api.js";
import { $, el, outsideLink, redraw } from "./dom.js";
import { joined, moment, number } from "./format.js";
import { toast } from "./notices.js";

const PAGE = 20;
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
const section = $("#messages");
const [order, previous, next] = ["select", "[name=previous]", "[name=next]"].map((part) => $(part, section));
let shown = {};

export function messageCard({ text, author, source, ts, url }, count = 1) {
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
    ),
    body,
    body.matches(".folded") && el("button.quiet", { onclick: unfold }, "Show all"),
  );
}

/** Only the oldest-first order follows the stream, as there new messages push nothing aside. */
export async function showMessages(name, id) {
  const same = shown.name === name && shown.id === id;
  if (!same || order.value === "oldest") await load({ name, id, offset: same ? shown.offset : 0 });
}

async function load(page) {
  shown = page;
  const { name, id, offset } = page;
  const { total, messages } = await get(
    at(name, `/stories/${id}/messages`, { offset, limit: PAGE, order: order.value }),
  );
  if (shown !== page) return;
  if (offset && !messages.length) return load({ name, id, offset: 0 });
  redraw($("ol", section), messages, () =>
    messages.map(({ message, count }) => el("li", messageCard(message, count))),
  );
  $("footer", section).hidden = total <= PAGE;
  $("footer span", section).textContent =
    `${number(offset + 1)}–${number(offset + messages.length)} of ${number(total)}`;
  previous.disabled = offset === 0;
  next.disabled = offset + PAGE >= total;
}

const turnTo = (offset) =>
  load({ ...shown, offset }).then(
    () => section.scrollIntoView(),
    (error) => toast(error.message),
  );

order.onchange = () => turnTo(0);
previous.onclick = () => turnTo(Math.max(0, shown.offset - PAGE));
next.onclick = () => turnTo(shown.offset + PAGE);

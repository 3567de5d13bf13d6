// A story's messages, a page at a time, with copies folded.

import { at, get } from "./api.js";
import { $, el, redraw } from "./dom.js";
import { eraseButton } from "./erase-dialog.js";
import { number } from "./format.js";
import { toast } from "./notices.js";
import { postCard } from "./post.js";

const PAGE = 20;
const section = $("#messages");
const [order, previous, next] = ["select", "[name=previous]", "[name=next]"].map((part) => $(part, section));
let shown = {};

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
    messages.map(({ message, count }) => el("li", postCard(message, { count, action: eraseButton(message) }))),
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

// The line under a long list, which gives its total and leads to the rest.

import { el } from "./dom.js";
import { words } from "./words.js";

const say = words({
  previous: ["Previous", "Назад"],
  next: ["Next", "Дальше"],
  part: ["{first}–{last} of {total}", "{first}–{last} из {total}"],
});

/** A turn calls `turnTo(offset)`, and takes the reader and the focus to the list's `heading`. */
export function pager(size, heading, turnTo) {
  const button = (name) => el("button", { name }, say(name));
  const [previous, text, next] = [button("previous"), el("span"), button("next")];
  const element = el("footer.more", { hidden: "" }, previous, text, next);
  const turn = (offset) => {
    heading.focus({ preventScroll: true });
    heading.scrollIntoView();
    turnTo(offset);
  };

  function show(offset, total) {
    element.hidden = !total;
    text.textContent = say("part", { first: offset + 1, last: Math.min(total, offset + size), total });
    previous.hidden = next.hidden = total <= size && !offset;
    previous.disabled = offset === 0;
    next.disabled = offset + size >= total;
    previous.onclick = () => turn(Math.max(0, offset - size));
    next.onclick = () => turn(offset + size);
  }
  return { element, show };
}

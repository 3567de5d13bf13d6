// The buttons that choose a time range, which they keep in the address.

import { ask } from "./dialogs.js";
import { el } from "./dom.js";
import { field, formDialog } from "./forms.js";
import { RANGES, rangeName, rangeOf } from "./ranges.js";
import { correct, go } from "./route.js";
import { words } from "./words.js";

const say = words({
  group: ["Time range", "Период"],
  now: ["Now", "Сейчас"],
  "1h": ["1h", "Час"],
  night: ["Overnight", "Ночь"],
  "24h": ["24h", "Сутки"],
  "7d": ["7d", "7 дней"],
  all: ["All", "Всё"],
  custom: ["Custom", "Даты"],
  choose: ["Choose a time range", "Выберите период"],
  from: ["From", "С"],
  to: ["To", "По"],
  show: ["Show", "Показать"],
  backwards: ["The range must end after it starts.", "Конец периода должен быть позже начала."],
});

const time = (name) =>
  el("input", {
    type: "datetime-local",
    name,
    required: "",
    min: "1970-01-02T00:00",
    max: "2999-12-31T00:00",
  });
const dialog = formDialog("range-dialog", {
  title: say("choose"),
  fields: [field(say("from"), time("since")), field(say("to"), time("until"))],
  submit: say("show"),
});

/**
 * Offers some of `RANGES`, with `usual` chosen while the address names none of them.
 * `show(view, span)` marks the view's choice, and returns it as {since, until}, or null while there is no span.
 */
export function rangePicker(names = [...RANGES.keys()], usual = names[0]) {
  let shown = null;
  const choose = (name) =>
    name === "custom"
      ? askRange(shown)
      : go({ range: name === usual ? null : name, since: null, until: null, offset: null });
  const element = el(
    "div.segments",
    { role: "group", "aria-label": say("group") },
    names.map((name) => el("button", { value: name, onclick: () => choose(name) }, say(name))),
  );

  function show(view, span) {
    const name = rangeName(view, names, usual);
    for (const button of element.children) button.ariaPressed = button.value === name;
    shown = span && rangeOf(view, span, name);
    // A night is the reader's own, so the address must hold its times to mean the same in another zone.
    if (shown && name === "night" && !view.since) correct(shown);
    return shown;
  }
  return { element, show };
}

function askRange(range) {
  const local = (seconds) => new Date(seconds * 1000).toLocaleString("sv").slice(0, 16).replace(" ", "T");
  const { since, until } = range ?? { since: Date.now() / 1000 - 86400, until: Date.now() / 1000 };
  ask(dialog, { since: local(since), until: local(until + 59) }, (values) => {
    const [since, until] = [values.since, values.until].map((text) => Date.parse(text) / 1000);
    if (!(since < until)) throw new Error(say("backwards"));
    go({ range: null, since, until, offset: null });
  });
}

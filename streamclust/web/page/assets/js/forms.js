// The parts of forms.

import { el } from "./dom.js";
import { timezone } from "./format.js";
import { words } from "./words.js";

const say = words({ cancel: ["Cancel", "Отмена"] });

export const field = (label, control, hint) => el("label", label, control, hint && el("small", hint));

/** `options` is a list of [value, label]. */
export const select = (attributes, options) =>
  el(
    "select",
    attributes,
    options.map(([value, label]) => el("option", { value }, label)),
  );

export const LANGUAGE_OPTIONS = [
  ["en", "English"],
  ["ru", "Русский"],
];

/** The options of a menu of time zones. The browser may not list a `saved` one, so that is added. */
export const zoneOptions = (...saved) =>
  [...new Set(["UTC", timezone, ...saved, ...Intl.supportedValuesOf("timeZone")])].map((zone) => [zone, zone]);

/** Adds a dialog to the page, for `ask` to open. `aside` is a button that stands apart, such as Remove. */
export function formDialog(id, { title, fields, submit, aside, isDangerous = false }) {
  const cancel = el("button", { type: "button", onclick: () => dialog.close() }, say("cancel"));
  const dialog = el(
    "dialog",
    { id, "aria-labelledby": `${id}-title` },
    el(
      "form",
      el("h2", { id: `${id}-title` }, title),
      fields,
      el("output", { role: "alert" }),
      el("footer", aside, cancel, el(isDangerous ? "button.primary.danger" : "button.primary", submit)),
    ),
  );
  return document.body.appendChild(dialog);
}

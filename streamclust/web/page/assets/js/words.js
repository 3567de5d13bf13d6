// The page speaks English or Russian, whichever comes first among the browser's languages.

const LANGUAGES = ["en", "ru"];
const PLURAL_FORMS = { en: ["one", "other"], ru: ["one", "few", "many"] };
const SLOT = /\{(.+?)\}/;

export const LANGUAGE =
  navigator.languages.map((tag) => tag.split("-")[0]).find((code) => LANGUAGES.includes(code)) ?? "en";

const plurals = new Intl.PluralRules(LANGUAGE);
const numbers = new Intl.NumberFormat(LANGUAGE, { maximumFractionDigits: 1 });

/** Every table given to `words`, so that a test can check them all. */
export const tables = [];

/**
 * Takes a module's phrases, each as [English, Russian], and returns its `say(key, values)`.
 *
 * `{name}` stands for a value, and `{n|story|stories}` or `{n|сюжет|сюжета|сюжетов}` for the form that goes
 * with the number `n`. If a value is an element, `say` gives a list of children for `el`, and else a string.
 */
export function words(phrases) {
  tables.push(phrases);
  return (key, values = {}) => {
    const parts = phrases[key][LANGUAGES.indexOf(LANGUAGE)]
      .split(SLOT)
      .map((part, index) => (index % 2 ? fillSlot(part, values) : part));
    return parts.some((part) => part instanceof Node) ? parts : parts.join("");
  };
}

function fillSlot(slot, values) {
  const [name, ...forms] = slot.split("|");
  const value = values[name];
  // A Russian fraction takes the same form as "two".
  if (forms.length) return forms[PLURAL_FORMS[LANGUAGE].indexOf(plurals.select(value))] ?? forms[1];
  return typeof value === "number" ? numbers.format(value) : value;
}

/** Words a document's own markup: `data-say` names an element's text, and `data-label` its accessible name. */
export function wordDocument(say) {
  document.documentElement.lang = LANGUAGE;
  for (const element of document.querySelectorAll("[data-say]")) element.append(say(element.dataset.say));
  for (const element of document.querySelectorAll("[data-label]"))
    element.ariaLabel = say(element.dataset.label);
}

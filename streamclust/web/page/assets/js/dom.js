// Builds elements. Strings become text nodes and are never parsed, so a message cannot bring markup in.

const ICONS = {
  close: "M6 6l12 12M18 6L6 18",
  download: "M12 4v11m-5-4l5 5 5-5M5 20h14",
  inbox: "M3 13l3-8h12l3 8v6H3zm0 0h5l1.5 3h5l1.5-3h5",
  merge: "M6 20v-2c0-4 6-4 6-9V4m6 16v-2c0-4-6-4-6-9M8 7l4-4 4 4",
  mute: "M4 9.5v5h3.5L12 19V5L7.5 9.5zm12 0l5 5m0-5l-5 5",
  pin: "M8 4h8M10 4v6l-4 5h12l-4-5V4m-2 11v6",
  plus: "M12 5v14M5 12h14",
  refresh: "M8 19V5M4 9l4-4 4 4m4-4v14m-4-4l4 4 4-4",
  search: "M10.5 4a6.5 6.5 0 100 13 6.5 6.5 0 000-13zM15.5 15.5L20 20",
  sliders: "M4 8h9m4 0h3M4 16h3m4 0h9M15 5.5v5M9 13.5v5",
  warning: "M12 4L2.5 20h19zm0 6v4m0 3v.1",
};

export const $ = (selector, root = document) => root.querySelector(selector);

/** `el("a.row", {href}, "text", child)`. Children that are null, false, 0 or "" are left out. */
export function el(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  if (content[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(content.shift())) {
      if (name.startsWith("on")) element[name] = value;
      else if (name === "style") Object.entries(value).forEach((rule) => element.style.setProperty(...rule));
      else if (value != null) element.setAttribute(name, value);
    }
  }
  return fill(element, ...content);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

const drawn = new WeakMap();

/** Fills only when `data` has changed, so that a refresh keeps the reader's selection and focus. */
export function redraw(element, data, children) {
  const key = JSON.stringify(data);
  if (drawn.get(element) === key) return;
  drawn.set(element, key);
  const controls = () => [...element.querySelectorAll("a, button, input, select, summary")];
  const focused = controls().indexOf(document.activeElement);
  fill(element, children());
  controls()[focused]?.focus({ preventScroll: true });
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes))
    if (value != null) element.setAttribute(name, value);
  return fill(element, ...children);
}

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: ICONS[name] }));

/** A link to another site. Anything but an http(s) address stays text. */
export function outsideLink(address, text = address) {
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) return text;
  return el("a", { href: address, title: address, target: "_blank", rel: "noopener noreferrer" }, text);
}

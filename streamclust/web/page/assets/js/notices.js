// What the page says for itself: outages, toasts and empty states.

import { $, el, fill, icon, redraw } from "./dom.js";

const TOAST_MS = 7000;
const ACTION_MS = 30_000; // so that a reader can see what an edit did before deciding to undo it
let toastTimer;

const button = (selector, action) => action && el(selector, { onclick: action.run }, action.label);

/** `action` is {label, run}. */
export function toast(text, action) {
  fill($("#toast"), text, button("button", action)).hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").hidden = true), action ? ACTION_MS : TOAST_MS);
}

export function showOutage(text) {
  $("#outage").hidden = !text;
  redraw($("#outage"), text, () => text && [icon("warning"), text]);
}

/** `state` is {icon, title, text, action}, or null to hide the element. */
export function showEmpty(element, state) {
  element.hidden = !state;
  redraw(
    element,
    state,
    () =>
      state && [
        icon(state.icon),
        el("strong", state.title),
        el("p", state.text),
        button("button.primary", state.action),
      ],
  );
}

// The screens that the page has. Each is a module in screens/, which screens/index.js imports.

import { el } from "./dom.js";
import { route } from "./route.js";

export const screens = [];

/**
 * Adds a screen at `#/NAME?screen=ID`. The first one is the default.
 *
 * `open(root, name)` fills the empty element `root`, and returns an async `refresh(view, load)`. It is called anew for
 * each subscription, so nothing of one can stand under the name of another. `refresh` is called at once, when the address
 * changes, after `refreshPage()`, and every few seconds if the screen is `live`. Its `view` is the route, and
 * `load(address)` is a `get` that never returns once a later refresh has begun. The page shows what `refresh` throws,
 * and refreshes the open story unless `refresh` gives true to say that it has done that.
 *
 * A `shared` screen belongs to no one subscription. `style` names the screen's file in css/.
 */
export function addScreen({ id, title, open, shared = false, live = false, style }) {
  screens.push({ id, title, open, shared, live });
  if (style) document.head.append(el("link", { rel: "stylesheet", href: import.meta.resolve(`../css/${style}`) }));
}

export const chosenScreen = () => screens.find(({ id }) => id === route().screen) ?? screens[0];

/** Loads everything again, as after a change that the reader made. */
export const refreshPage = () => dispatchEvent(new Event("edited"));

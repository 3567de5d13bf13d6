// The messages that the reader has selected. The list, chart, panel, header and export all send this one selection.

import { rangeName, rangeOf } from "./ranges.js";
import { TONES } from "./tone.js";

/** The choices in the address that narrow a story down, each set to be dropped. */
export const WHOLE = { range: null, since: null, until: null, q: null, tone: null, category: null };

export const isTimed = (view) => !["now", "all"].includes(rangeName(view));
export const isFiltered = (view) => Boolean(view.q || toneOf(view) || view.category);
export const toneOf = (view) => (TONES.includes(view.tone) ? view.tone : null);

/** The API's parameters for a view. A search or a category looks into hidden stories too. */
export const selectionOf = (view, span) => ({
  ...(span && isTimed(view) && rangeOf(view, span)),
  q: view.q,
  tone: toneOf(view),
  category: view.category,
  hidden: view.hidden ? true : view.q || view.category ? null : false,
});

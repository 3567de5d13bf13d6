// A few posts, as examples.

import { el } from "./dom.js";
import { postCard } from "./post.js";

export function postList(posts) {
  if (!posts.length) return null;
  return el("ol.entries.examples", { tabindex: 0 }, posts.map((post) => el("li", postCard(post))));
}

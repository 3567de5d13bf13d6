// A post's text as its readers saw it: Telegram's Markdown, links and entities. Nothing is ever parsed as HTML.

import { el, outsideLink } from "./dom.js";

const ENTITIES = {
  amp: "&",
  lt: "<",
  gt: ">",
  quot: '"',
  apos: "'",
  nbsp: " ",
  laquo: "«",
  raquo: "»",
  mdash: "—",
  ndash: "–",
  hellip: "…",
};
const ENTITY = new RegExp(`&(?:amp;)*(?:(${Object.keys(ENTITIES).join("|")})|#([1-9]\\d{0,5}));`, "g");
const STYLES = { "**": "b", __: "i", "~~": "s", "||": "span" };

// Every repeat is bounded, so that a text made of brackets takes no longer than any other.
const IN_ADDRESS = String.raw`(?!&(?:quot|lt|gt|nbsp|raquo);)[^\s<>"«»“”()\[\]*\x60\p{Extended_Pictographic}\p{Cf}]`;
const PIECE = new RegExp(
  [
    /```\n?(?<block>[^]{1,4000}?)```/.source,
    /`(?!(?<=\p{L}`)\p{L})(?<code>[^`]{1,4000})`/u.source,
    String.raw`\[(?<label>(?:[^\[\]]|\[[^\[\]]{0,300}\]){0,600})\]` +
      String.raw`\((?<target>(?:https?|tg|mailto):(?:[^()\s]|\([^()\s]{0,300}\)){1,2000})(?: "[^"\n]{0,300}")?\)`,
    String.raw`(?<address>https?://(?:${IN_ADDRESS}|\((?:${IN_ADDRESS}){0,300}\)){1,2000}(?<![.,;:!?…'’~]|__|_(?=_)))`,
    /(?<signs>\*{2,}|_{2,}|~{2,}|\|{2,})/.source,
  ].join("|"),
  "dgiu",
);
const HOST = /(?:[\p{L}\d-]{1,63}\.){1,8}(?:[a-z]{2,24}|рф)(?![\p{L}\d])/iu;
const WORD_EDGE = String.raw`(?!(?<=\p{LC})\p{LC}|(?<=\d)\d)`; // the scripts that have no case may have no spaces
const TWO_LETTERS = /^[\p{L}\p{N}]{2}$/u;

const decoded = (text) =>
  text.replace(ENTITY, (_, name, code) => ENTITIES[name] ?? String.fromCodePoint(code));

/** The children that show `text`, with the words or phrases in `matches` highlighted. */
export function richText(text, matches = []) {
  const edges = edgesOf(matches, text);

  function plain(start, stop) {
    const cuts = [0, ...edges, Infinity].map((edge) => Math.min(stop, Math.max(start, edge)));
    const parts = cuts.slice(1).map((cut, index) => decoded(text.slice(cuts[index], cut)));
    return parts.map((part, index) => (index % 2 && part ? el("mark", part) : part));
  }

  function styled(start, stop, isLabel = false) {
    const children = [];
    const open = new Set(); // Telegram's styles may overlap without nesting, so each piece is styled alone
    const add = (content) =>
      children.push([...open].reduce((inner, sign) => el(STYLES[sign], inner), content));
    let end = start;
    const addUpTo = (index) => index > end && add(plain(end, index));
    for (const match of text.slice(start, stop).matchAll(PIECE)) {
      const { block, code, label, target, address, signs } = match.groups;
      const place = (group) => match.indices.groups[group].map((index) => start + index);
      if (signs ? !isStyle(match, open) : isLabel && address) continue;
      addUpTo(start + match.index);
      end = start + match.index + match[0].length;
      if (address) add(outsideLink(decoded(address)));
      else if (target) add(labelledLink(label, decoded(target), styled(...place("label"), true)));
      else if (block) add(el("code.block", plain(...place("block"))));
      else if (code) add(el("code", plain(...place("code"))));
      else {
        if (signs.length % 2) add(signs[0]); // as the star of a footnote
        if (signs.length % 4 >= 2 && !open.delete(signs.slice(0, 2))) open.add(signs.slice(0, 2));
      }
    }
    addUpTo(stop);
    return children;
  }

  return styled(0, text.length);
}

/** The start and stop of each place where one of the `matches` stands as a whole. */
function edgesOf(matches, text) {
  if (!matches.length) return [];
  const longestFirst = matches.toSorted((a, b) => b.length - a.length);
  const escaped = longestFirst.map((match) => match.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pattern = new RegExp(`${WORD_EDGE}(?:${escaped.join("|")})${WORD_EDGE}`, "gu");
  return [...text.matchAll(pattern)].flatMap((match) => [match.index, match.index + match[0].length]);
}

/** People also write these signs for their own sake: f**k, ****, a || b. */
function isStyle({ 0: signs, index, input: text }, open) {
  const [sign, after] = [signs.slice(0, 2), text.slice(index + signs.length, index + 4000)];
  if (open.has(sign)) return true;
  const close = after.indexOf(sign);
  if (signs !== sign || close < 0 || (sign === "||" && /^\s/.test(after))) return false;
  const endsAWord = /\S/.test(after[close - 1]) && !TWO_LETTERS.test(after[close - 1] + after[close + 2]);
  return endsAWord || !TWO_LETTERS.test(text[index - 1] + after[0]);
}

/** A label that names one site cannot hide another. An invisible one only carries Telegram's picture. */
function labelledLink(label, target, content) {
  if (!/[^\s\p{Cf}]/u.test(label)) return label;
  const bare = (host) => host.toLowerCase().replace(/^www\./, "");
  const [named, real] = [HOST.exec(label)?.[0], URL.canParse(target) && new URL(target).hostname];
  return [
    outsideLink(target, content),
    named && real && bare(named) !== bare(real) && el("small", ` (${real})`),
  ];
}

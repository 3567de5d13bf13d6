// Choosing the story to merge another into, with what will come of it.

import { at, get } from "./api.js";
import { ask } from "./dialogs.js";
import { el, fill } from "./dom.js";
import { awaitsMerge } from "./edit-notices.js";
import { sendEdit } from "./edit-queue.js";
import { number } from "./format.js";
import { formDialog } from "./forms.js";
import { shownStories } from "./story-list.js";
import { whyHidden } from "./story-row.js";
import { chosenSubscription } from "./subscriptions.js";
import { words } from "./words.js";

const say = words({
  title: ["Merge into another story", "Присоединить к другому сюжету"],
  search: ["Search for the other story", "Найти другой сюжет"],
  other: ["The other story", "Другой сюжет"],
  none: ["No other story found.", "Других сюжетов не найдено."],
  hint: [
    "Merged stories stay together, unless somebody undoes the merge.",
    "Объединённые сюжеты останутся вместе, пока кто-нибудь не отменит объединение.",
  ],
  merge: ["Merge", "Объединить"],
  merged: ["Stories merged", "Сюжеты объединены"],
  choose: ["Choose the story to merge into.", "Выберите, к какому сюжету присоединить."],
  awaited: [
    "A merge of one of these stories is waiting already. Cancel that one first, or wait until it is applied.",
    "Объединение одного из этих сюжетов уже ждёт своей очереди. Сначала отмените его или дождитесь.",
  ],
  into_muted: [
    "The other story is muted, so these messages will be hidden with it.",
    "Другой сюжет скрыт, поэтому эти сообщения будут скрыты вместе с ним.",
  ],
  stays_hidden: [
    "Both stories are hidden, and the merged one stays hidden. “Not spam” will show it.",
    "Оба сюжета скрыты, и объединённый останется скрытым. Кнопка «Не спам» его покажет.",
  ],
  shows_other: [
    "The other story is hidden as spam or chatter. After the merge, its messages will be shown.",
    "Другой сюжет скрыт как спам или болтовня. После объединения его сообщения станут видны.",
  ],
  shows_this: [
    "This story is hidden. After the merge, its messages will be shown.",
    "Этот сюжет скрыт. После объединения его сообщения станут видны.",
  ],
  pin_stays: [
    "The merged story will have the pinned headline “{headline}”.",
    "У объединённого сюжета будет закреплённый заголовок «{headline}».",
  ],
  pin_goes: [
    "The pinned headline “{headline}” will be put aside, and comes back if the merge is undone.",
    "Закреплённый заголовок «{headline}» будет снят и вернётся, если отменить объединение.",
  ],
});

const subject = el("p", { dir: "auto" });
const search = el("input", { type: "search", placeholder: say("search"), "aria-label": say("search"), autocomplete: "off" });
const choices = el("div.choices", { role: "radiogroup", "aria-label": say("other") });
const outcome = el("div.consequences", { role: "status" });
const dialog = formDialog("merge-dialog", {
  title: say("title"),
  fields: [subject, search, choices, outcome, el("small", say("hint"))],
  submit: say("merge"),
});

export function askMerge(story) {
  const subscription = chosenSubscription();
  let into;
  const choose = (other) => {
    into = other;
    fill(outcome, other && consequences(story, other).map((text) => text && el("p", text)));
  };
  const offer = (stories, whyNone = say("none")) => {
    const others = stories
      .filter(({ id, size, expired }) => id !== story.id && size > expired)
      .toSorted((a, b) => (b.macro === story.macro) - (a.macro === story.macro));
    fill(choices, others.length ? others.map((other) => choice(other, choose)) : el("p", whyNone));
    choose(null);
  };
  search.oninput = async () => {
    const q = search.value.trim();
    const found = q ? await get(at(subscription.name, "/stories", { q })).catch((error) => error) : { stories: shownStories() };
    if (q === search.value.trim()) offer(found.stories ?? [], found.message);
  };
  fill(subject, story.headline);
  offer(shownStories());
  ask(dialog, {}, () => {
    if (!into) throw new Error(say("choose"));
    if (awaitsMerge(story.id) || awaitsMerge(into.id)) throw new Error(say("awaited"));
    sendEdit(
      { type: "merge", story: story.id, into: into.id, exact: true },
      {
        done: say("merged"),
        undo: { type: "unmerge", story: story.id },
        headlines: { [story.id]: story.headline, [into.id]: into.headline },
        subscription,
      },
    );
  });
}

const choice = (story, choose) =>
  el(
    "label",
    el("input", { type: "radio", name: "into", onchange: () => choose(story) }),
    el("span", el("bdi", story.headline), story.hidden && [" ", el("small", `· ${whyHidden(story)}`)]),
    el("small", number(story.whole_size)),
  );

/** The rules are those of `_merge` in engine/editing.py. */
function consequences(story, into) {
  const pinned = [into, story].find((one) => one.pinned);
  const losesPin = story.pinned && story.headline !== pinned.headline;
  return [visibility(story, into), pinned && say("pin_stays", pinned), losesPin && say("pin_goes", story)];
}

function visibility(story, into) {
  if (into.hidden === "muted") return say("into_muted");
  if (into.hidden) return story.hidden && !story.pinned ? say("stays_hidden") : say("shows_other");
  return story.hidden && say("shows_this");
}

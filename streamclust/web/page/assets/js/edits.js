// What an analyst can do to the open story: mute, pin, merge and vouch for it.

import { at, get } from "./api.js";
import { ask } from "./dialogs.js";
import { $, el } from "./dom.js";
import "./edit-notices.js";
import { sendEdit } from "./edit-queue.js";
import { ApiError } from "./errors.js";
import { field, formDialog } from "./forms.js";
import { askMerge } from "./merge-dialog.js";
import { toast } from "./notices.js";
import { openStory } from "./story-view.js";
import { chosenSubscription } from "./subscriptions.js";
import { words } from "./words.js";

const say = words({
  muted: ["Story muted", "Сюжет скрыт"],
  unmuted: ["Story unmuted", "Сюжет возвращён"],
  vouched: ["Marked as not spam", "Отмечено: не спам"],
  filtered: ["Left to the spam filter", "Решение оставлено спам-фильтру"],
  unmerged: ["Merge undone", "Объединение отменено"],
  pinned: ["Headline pinned", "Заголовок закреплён"],
  unpinned: ["Headline unpinned", "Заголовок откреплён"],
  pin_title: ["Pin the headline", "Закрепить заголовок"],
  headline: ["Headline", "Заголовок"],
  pin_hint: ["It stays as you leave it, however the story grows.", "Он останется таким, как бы ни рос сюжет."],
  pin_shows: [
    "This story is hidden as spam or chatter. With a pinned headline, it will be shown.",
    "Этот сюжет скрыт как спам или болтовня. С закреплённым заголовком он станет виден.",
  ],
  empty: ["Write a headline.", "Введите заголовок."],
  pin: ["Pin", "Закрепить"],
  unpin: ["Unpin", "Открепить"],
});

const unpin = el("button.quiet", { type: "button", id: "unpin" }, say("unpin"));
const pinShows = el("p.consequences", say("pin_shows"));
const pinDialog = formDialog("pin-dialog", {
  title: say("pin_title"),
  fields: [
    field(say("headline"), el("textarea", { name: "headline", rows: 3, maxlength: 300, onkeydown }), say("pin_hint")),
    pinShows,
  ],
  submit: say("pin"),
  aside: unpin,
});

function onkeydown(event) {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault(); // a headline is one line
  event.target.form.requestSubmit();
}

/** Gives a function that sets one field of the story that is open now, whatever is open by then. */
function setter(type, name, present) {
  const [story, subscription] = [openStory(), chosenSubscription()];
  const edit = (value) => ({ type, story: story.id, [name]: value });
  const headlines = { [story.id]: story.headline };
  return (value, done) => sendEdit(edit(value), { done, undo: edit(present), subscription, headlines });
}

function toggleMute() {
  const isMuted = openStory().hidden === "muted";
  setter("mute", "muted", isMuted)(!isMuted, isMuted ? say("unmuted") : say("muted"));
}

function toggleNotSpam() {
  const isVouched = openStory().not_spam;
  setter("not_spam", "not_spam", isVouched)(!isVouched, isVouched ? say("filtered") : say("vouched"));
}

function askHeadline() {
  const { headline, pinned, hidden } = openStory();
  const pin = setter("pin", "headline", pinned ? headline : null);
  pinShows.hidden = !hidden || hidden === "muted";
  unpin.hidden = !pinned;
  unpin.onclick = () => {
    pinDialog.close();
    pin(null, say("unpinned"));
  };
  ask(pinDialog, { headline }, (values) => {
    if (!values.headline.trim()) throw new Error(say("empty"));
    pin(values.headline, say("pinned"));
  });
}

/** The edit names the story that was merged, so that it undoes no other merge, and can be undone itself. */
async function unmerge() {
  const [{ id, headline }, subscription] = [openStory(), chosenSubscription()];
  const story = (await get(at(subscription.name, `/stories/${id}`))).undoable.at(-1);
  if (story == null) throw new ApiError(422, { code: "edit_no_merge" });
  const undo = { type: "merge", story, into: id, exact: true };
  const headlines = { [story]: headline, [id]: headline };
  sendEdit({ type: "unmerge", story }, { done: say("unmerged"), undo, subscription, headlines });
}

$("#mute").onclick = toggleMute;
$("#not-spam").onclick = toggleNotSpam;
$("#pin").onclick = askHeadline;
$("#merge").onclick = () => askMerge(openStory());
$("#unmerge").onclick = ({ detail: clicks }) => clicks < 2 && unmerge().catch((error) => toast(error.message));

// What an analyst can do to the open story: mute, merge, pin, vouch for and export it.

import { at, get, send } from "./api.js";
import { ask } from "./dialogs.js";
import { $, el, fill } from "./dom.js";
import { number } from "./format.js";
import { toast } from "./notices.js";
import { route } from "./route.js";
import { shownStories } from "./story-list.js";
import { openStory } from "./story-view.js";
import { askExport } from "./toolbar.js";

async function edit(name, id, kind, body, done, undo) {
  const { applied } = await (await send("POST", at(name, `/stories/${id}/${kind}`), body)).json();
  toast(applied ? done : "Saved. It takes effect as soon as a worker gets to it.", undo);
  dispatchEvent(new Event("edited"));
}

function mute(name, id, muted) {
  const undo = { label: "Undo", run: () => mute(name, id, !muted) };
  edit(name, id, "mute", { muted }, muted ? "Story muted" : "Story unmuted", undo).catch((error) =>
    toast(error.message),
  );
}

function unmerge(name, id) {
  edit(name, id, "unmerge", {}, "Merge undone").catch((error) => toast(error.message));
}

function vouch(name, id, notSpam) {
  const undo = { label: "Undo", run: () => vouch(name, id, !notSpam) };
  const done = notSpam ? "Marked as not spam" : "Left to the spam filter";
  edit(name, id, "not-spam", { not_spam: notSpam }, done, undo).catch((error) => toast(error.message));
}

function askHeadline() {
  const [{ name }, { id, headline, pinned }, dialog] = [route(), openStory(), $("#pin-dialog")];
  $("#unpin").hidden = !pinned;
  $("#unpin").onclick = () => {
    dialog.close();
    edit(name, id, "pin", { headline: null }, "Headline unpinned").catch((error) => toast(error.message));
  };
  ask(dialog, { headline }, (values) => edit(name, id, "pin", values, "Headline pinned"));
}

function askMerge() {
  const [{ name }, story, dialog] = [route(), openStory(), $("#merge-dialog")];
  const offer = (stories) => {
    const others = stories
      .filter(({ id, size, expired }) => id !== story.id && size > expired)
      .toSorted((a, b) => (b.macro === story.macro) - (a.macro === story.macro));
    const choice = ({ id, headline, size }) =>
      el(
        "label",
        el("input", { type: "radio", name: "into", value: id }),
        el("span", headline),
        el("small", number(size)),
      );
    fill($(".choices", dialog), others.length ? others.map(choice) : el("p", "No other story found."));
  };
  $("[name=q]", dialog).oninput = async ({ target }) => {
    const q = target.value.trim();
    const found = q ? await get(at(name, "/stories", { q })).catch(() => null) : { stories: shownStories() };
    if (found && q === target.value.trim()) offer(found.stories);
  };
  $("p", dialog).textContent = story.headline;
  offer(shownStories());
  ask(dialog, {}, ({ into }) => {
    if (!into) throw new Error("Choose the story to merge into");
    const undo = { label: "Undo", run: () => unmerge(name, story.id) };
    return edit(name, story.id, "merge", { into: +into }, "Stories merged", undo);
  });
}

$("#mute").onclick = () => mute(route().name, openStory().id, openStory().hidden !== "muted");
$("#pin").onclick = askHeadline;
$("#pin-dialog textarea").onkeydown = (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault(); // a headline is one line
  event.target.form.requestSubmit();
};
$("#merge").onclick = askMerge;
$("#unmerge").onclick = () => unmerge(route().name, openStory().id);
$("#not-spam").onclick = () => vouch(route().name, openStory().id, !openStory().not_spam);
$("#export-story").onclick = () => askExport(openStory().id);

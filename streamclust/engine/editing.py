"""What analysts ask of stories."""

import numpy as np
from msgspec.structs import replace

from streamclust.engine.facts.marks import UNMARKED
from streamclust.engine.facts.story_log import CHANGE, SPLIT, Undo
from streamclust.engine.indexed import IndexedFacts
from streamclust.engine.view.story_view import StoryView
from streamclust.errors import UserError
from streamclust.story import Edit, Merge, Mute, NotSpam, Pin, Unmerge


def apply(edit: Edit, indexed: IndexedFacts) -> None:
    facts = indexed.synced()
    story = _living(edit.story, indexed)
    match edit:
        case Mute():
            facts.log.edit(story).muted = edit.muted
        case NotSpam():
            facts.log.edit(story).not_spam = edit.not_spam
        case Pin():
            # A headline that was pinned as it stood is still its post's, and goes if that is erased.
            drawn, note = StoryView(facts).summary(story), facts.log.edit(story)
            note.pinned, note.settled = edit.headline, False
            note.pinned_marks = dict(drawn.quotes).get(edit.headline or "", UNMARKED)
        case Merge():
            _merge(story, _living(edit.into, indexed), indexed)
        case Unmerge():
            _unmerge(edit.story, story, indexed)
    indexed.apply_notes()


def _living(story: int, indexed: IndexedFacts) -> int:
    facts = indexed.synced()
    if story < 0 or (survivor := facts.log.survivor(story)) not in facts.window.rows.all["story"]:
        raise UserError(f"there is no story {story}; it may have expired")
    return survivor


def _merge(story: int, survivor: int, indexed: IndexedFacts) -> None:
    facts, clusterer = indexed.synced(), indexed.clusterer
    if story != survivor:
        rows, progress = facts.window.rows.all, facts.progress
        note, serials = replace(facts.log.edit(story), summary=None), rows["serial"][rows["story"] == story]
        facts.log.undos[story] = Undo(note, serials.tolist(), progress.next_serial, progress.expired)
        indexed.record(clusterer.merge(clusterer.slot(story), clusterer.slot(survivor)))
    facts.log.edit(survivor).joined = True


def _unmerge(asked: int, survivor: int, indexed: IndexedFacts) -> None:
    facts, clusterer = indexed.synced(), indexed.clusterer
    log, rows, merged = facts.log, facts.window.rows.all, facts.log.undoable(survivor)
    if not (asked in merged or (asked == survivor and merged)):
        raise UserError(f"story {asked} has no merge by an analyst to undo")
    undo = log.undos[story := asked if asked in merged else merged[-1]]
    inside = rows["story"] == survivor
    leaving = inside & np.isin(
        rows["original"], rows["original"][inside & np.isin(rows["serial"], undo.serials)]
    )
    if not leaving.any() or leaving.sum() == inside.sum():
        raise UserError(
            f"one of the stories {story} and {survivor} has no messages left from before their merge"
        )
    rows["story"][leaving] = story
    log.unmerge(story, facts.progress.expired)
    log.edit(survivor).joined, log.edit(survivor).settled = len(merged) > 1, False
    indexed.rebuild()

    rows = facts.window.rows.all
    later = np.isin(rows["story"], (story, survivor)) & (rows["serial"] >= undo.next_serial)
    clusterer.deal(
        clusterer.slot(story),
        clusterer.slot(survivor),
        int((later & (rows["original"] == np.arange(len(rows)))).sum()),
    )
    part = clusterer.stories[clusterer.slot(story)]
    indexed.record(
        np.array([(SPLIT, survivor, story, part["size"] + part["expired"], part["newest"], 0)], CHANGE)
    )

"""Applying analysts' edits to stories and to tones."""

import numpy as np
from msgspec.structs import replace

from streamclust.domain.edits import Edit, Merge, Mute, NotSpam, Pin, SetTone, Unmerge
from streamclust.domain.message import TONES
from streamclust.engine.facts.marks import UNMARKED
from streamclust.engine.facts.rows import NO_TONE, REMOVED
from streamclust.engine.facts.story_log import CHANGE, SPLIT, Undo
from streamclust.engine.indexed import IndexedFacts
from streamclust.engine.view.story_view import StoryView
from streamclust.errors import UserError
from streamclust.growing import Structs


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
        case SetTone():
            _set_tone(edit, facts.window.rows.all)
        case Merge():
            into = _living(edit.into, indexed)
            if edit.exact and story != into and (story, into) != (edit.story, edit.into):
                text = "one of the two stories has been merged into a third one since"
                raise UserError(text, code="edit_overtaken")
            _merge(story, into, indexed)
        case Unmerge():
            _unmerge(edit.story, story, indexed)
    indexed.apply_notes()


def inherit_corrections(rows: Structs, start: int) -> None:
    """Give each row from `start` on the corrected tone that all the earlier copies of its text share."""
    new, earlier = rows[start:], rows[:start]
    is_heir = (rows["corrected_tone"][new["original"]] != NO_TONE) & (new["corrected_tone"] == NO_TONE)
    for text in set(new["original"][is_heir].tolist()):
        copies = (earlier["original"] == text) & (earlier["story"] != REMOVED)
        if len(tones := np.unique(earlier["corrected_tone"][copies])) == 1:
            new["corrected_tone"][is_heir & (new["original"] == text)] = tones[0]


def _living(story: int, indexed: IndexedFacts) -> int:
    facts = indexed.synced()
    if story < 0 or (survivor := facts.log.survivor(story)) not in facts.window.rows.all["story"]:
        raise UserError(f"there is no story {story}; it may have expired", code="edit_ended")
    return survivor


def _set_tone(edit: SetTone, rows: Structs) -> None:
    if not (chosen := rows["serial"] == edit.message).any():
        raise UserError(f"message {edit.message} is no longer kept", code="edit_message_gone")
    if edit.copies:
        chosen = rows["original"] == rows["original"][chosen]
    rows["corrected_tone"][chosen] = NO_TONE if edit.tone is None else TONES.index(edit.tone)


def _merge(story: int, survivor: int, indexed: IndexedFacts) -> None:
    """The result is shown if either part was, unless the survivor is muted."""
    facts, clusterer = indexed.synced(), indexed.clusterer
    log, view = facts.log, StoryView(facts)
    is_hidden = log[story].muted or log[story].junk(view.summary(story))
    junk = log[survivor].junk(view.summary(survivor)) if is_hidden else None
    if story != survivor:
        rows, progress = facts.window.rows.all, facts.progress
        note, serials = replace(log.edit(story), summary=None), rows["serial"][rows["story"] == story]
        has_pin = log[survivor].pinned is not None
        log.undos[story] = Undo(note, serials.tolist(), progress.next_serial, progress.expired, junk, has_pin)
        indexed.record(clusterer.merge(clusterer.slot(story), clusterer.slot(survivor)))
    log.edit(survivor).joined, log.edit(survivor).joined_junk = True, junk


def _unmerge(asked: int, survivor: int, indexed: IndexedFacts) -> None:
    facts, clusterer = indexed.synced(), indexed.clusterer
    log, rows, merged = facts.log, facts.window.rows.all, facts.log.undoable(survivor)
    if not (asked in merged or (asked == survivor and merged)):
        raise UserError(f"story {asked} has no merge by an analyst to undo", code="edit_no_merge")
    undo = log.undos[story := asked if asked in merged else merged[-1]]
    inside = rows["story"] == survivor
    leaving = inside & np.isin(
        rows["original"], rows["original"][inside & np.isin(rows["serial"], undo.serials)]
    )
    if not leaving.any() or leaving.sum() == inside.sum():
        raise UserError(
            f"one of the stories {story} and {survivor} has no messages left from before their merge",
            code="edit_inseparable",
        )
    rows["story"][leaving] = story
    log.unmerge(story, facts.progress.expired)
    log.recount_merges(survivor)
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

"""How a negative story is shown: by what its negative posts have in common. `positions` are of one story."""

import numpy as np

from streamclust.brief.content import Post
from streamclust.brief.posts import Positions, of_tone, post_of
from streamclust.domain.story import Story
from streamclust.engine import StoryView
from streamclust.engine.facts.marks import marks_of
from streamclust.engine.view.post_list import PostList
from streamclust.engine.view.summaries.candidates import headlines_from
from streamclust.engine.view.summaries.headlines import is_outdated
from streamclust.engine.view.summaries.summary import headline_of
from streamclust.engine.view.summaries.term_profile import SAY, WEIGHT, TermProfile, profile_terms
from streamclust.text.cleaning import WORD

_LEAST_LIKENESS = 0.04  # the mean cosine between two posts of one complaint, without its strongest term
_TRIED = 3  # typical posts that are tried for a headline, if later posts contradict the best one


def share_only_a_word(view: StoryView, positions: Positions) -> bool:
    """Whether its negative posts are unrelated complaints that share a name, such as an airport's."""
    if not len(negative := of_tone(view, positions, "negative")):
        return False  # they have expired
    uses = _profile(view, negative).uses[1:]
    shared = np.sort(uses[:, WEIGHT] ** 2 * (1 - 1 / uses[:, SAY]))  # less each text's likeness to itself
    return bool(shared[:-1].sum() < _LEAST_LIKENESS)


def negative_headline(view: StoryView, positions: Positions, story: Story) -> str:
    """Its own headline or, if that is a positive post's, the headline of its negative posts.

    A neutral one stays, since bad news is often told in neutral words. So does a denial of what they say.
    """
    if story.pinned or not len(negative := of_tone(view, positions, "negative")):
        return story.headline
    members = np.flatnonzero(view.story_ids == story.id)
    praise = of_tone(view, members, "positive")
    praise = praise[(marks_of(view.kept.rows[praise]) == view.summary(story.id).marks).all(axis=1)]
    if not any(story.headline in headlines_from(post.text) for post in view.members(praise)):
        return story.headline
    window, places = view.facts.window, view.kept.places
    for chosen in (negative, *_typical(view, negative)[:_TRIED, None]):
        headline = headline_of(window, places[chosen]).headline
        if headline and not is_outdated(window, places[members], headline):
            return headline
    return story.headline


def complaint(view: StoryView, positions: Positions, headline: str) -> Post | None:
    """The most copied negative post that says more than the headline does, and of equals the most typical."""
    if not len(negative := of_tone(view, positions, "negative")):
        return None
    typical = _typical(view, negative)
    ordered = PostList(view, np.r_[typical, np.setdiff1d(negative, typical)], "copies")
    known = set(WORD.findall(headline.lower()))
    for post in (post_of(one.message) for one in ordered.entries(10)):
        words = WORD.findall(post.text.lower())
        if 2 * sum(word not in known for word in words) > len(words):
            return post
    return None


def _typical(view: StoryView, positions: Positions) -> Positions:
    """A sample of their texts, the most typical first."""
    return view.kept.places.searchsorted(_profile(view, positions).texts)


def _profile(view: StoryView, positions: Positions) -> TermProfile:
    return profile_terms(view.facts.window, view.kept.places[positions])

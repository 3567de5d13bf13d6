"""The languages of a story, from a few of its texts."""

from streamclust.engine.facts.window import Window
from streamclust.engine.view.summaries.headlines import Sentence
from streamclust.engine.view.summaries.story_texts import StoryTexts
from streamclust.engine.view.summaries.term_profile import SAMPLE, TermProfile
from streamclust.text.languages import language_of, script_of

MOST_LANGUAGES = 4
# In a story with more messages than this, a language needs a few texts, or a twentieth of the messages.
_SMALL = 10
# The places in the story's ranking whose language is checked first. Texts in its minor languages share the
# fewest words with it, so they rank last.
_GLANCE = (-1, -2, -3, -10, -32, -62)
_CLOSER_LOOK = (0, 3, 8, 16, 28, -24, -15, -6, -4, *_GLANCE)
_APART = 4  # how many texts in another alphabet are checked too

ByLanguage = dict[str, list[int]]


def languages_of(
    window: Window, story: TermProfile, texts: StoryTexts, ranked: list[int], headline: Sentence
) -> tuple[str | None, ByLanguage]:
    """The headline's language, and the story's other languages, each with some of its rows, best first."""
    own, count, size = _own(texts, headline), len(ranked), len(story.members)
    if count == 1:
        return own, {}
    # Translations share their words with the story, so those in its other alphabet may stand anywhere.
    not_latin = window.shapes.room["not_latin"][ranked].tolist()
    apart = [at for at, one in enumerate(not_latin) if one != not_latin[0]][:_APART]
    glance = [*apart[:1], *(at for at in _GLANCE if -at <= count)]
    if own and all(texts.language(ranked[at]) in (own, None) for at in glance):
        return own, {}
    found: dict[str | None, list[int]] = {}
    for at in sorted({at % count for at in (*_CLOSER_LOOK, *apart) if -count <= at < count}):
        found.setdefault(texts.language(ranked[at]), []).append(ranked[at])
    fewest = 2 if count < SAMPLE else 3
    known = {
        code: rows
        for code, rows in sorted(found.items(), key=lambda item: -len(item[1]))
        if code
        and (size <= _SMALL or len(rows) >= fewest or len(story.copies(window, rows[0])) >= max(size / 20, 2))
    }
    if not own or (size > _SMALL and known and own not in found):
        own = _likeliest(texts, headline.text, found.get(None, []), known)
    return own, dict([item for item in known.items() if item[0] != own][: MOST_LANGUAGES - 1])


def _own(texts: StoryTexts, headline: Sentence) -> str | None:
    """The headline's language. Its whole post is the surer guide, unless that mixes alphabets."""
    post = headline.text if headline.row is None else texts[headline.row]
    first, second = (
        (post, headline.text) if post.isascii() == headline.text.isascii() else (headline.text, post)
    )
    return texts.shared.language(first) or texts.shared.language(second)


def _likeliest(texts: StoryTexts, headline: str, unknown: list[int], known: ByLanguage) -> str | None:
    """For a headline whose language is unclear: the story's commonest language in the same script."""
    script = script_of(headline)
    for code, rows in known.items():
        if script_of(texts[rows[0]]) == script:
            return code
    # Texts too short to tell one by one may tell together.
    return language_of(*[texts[row] for row in unknown if script_of(texts[row]) == script])

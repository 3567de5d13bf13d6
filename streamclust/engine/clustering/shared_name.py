"""Finding the subscription's name in its first texts, before counts of words can tell it.

A name of several words, or a signature, would make all those texts look alike.
"""

from streamclust.compiled import inner
from streamclust.engine.clustering.index import Index, held_by
from streamclust.engine.facts.signatures import FEWEST_OWN
from streamclust.engine.facts.window import entries_of
from streamclust.text.vocabulary import EVERYDAY_RARITY

FIRST_TEXTS = 20
LONGEST_NAME = 4  # terms
NEARLY_ALL = 0.75  # of the other texts have each term of the name


@inner
def name_product(index: Index, message: int, story: int) -> int:
    """What the terms that nearly all texts have add to `Overlap.product`.

    In a text that says little else they may be its event, and only a short run of neighbours counts.
    """
    if index.posted[0] > FIRST_TEXTS:
        return 0
    home = index.members[message].story
    common = heaviest = run = length = unshared = own = shared_square = 0
    for entry in entries_of(index.vectors, message):
        there = held_by(index, story, entry.term) - (home == story) * entry.weight
        others = index.postings[entry.term].count - (home >= 0)
        if there and others >= NEARLY_ALL * (index.posted[0] - (home >= 0)):
            common, run, length = common + entry.weight * there, run + entry.weight * there, length + 1
        else:
            run = length = 0
        heaviest = max(heaviest, run * (length <= LONGEST_NAME))
        unshared += not there
        own += not there and index.vectors.terms[entry.term].rarity > EVERYDAY_RARITY
        shared_square += there * there
    # If one of the two says nothing else, those terms are its news and not only a name.
    if not unshared or shared_square > 0.9 * index.stories[story].square:
        return 0
    return common if own >= FEWEST_OWN else heaviest

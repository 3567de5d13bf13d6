"""An invented stream of complaints, in which many posts lack their kind's example words."""

import random

from streamclust.domain.category import Category
from streamclust.domain.message import Message

NOON = 1_700_049_600  # 2023-11-15 12:00 UTC
DAY = 86_400

WORDS = {
    "Bags": ("luggage bag", "carousel tag claim zipper wheels handle missing clothes"),
    "Delays": ("delay late", "runway tarmac pilot takeoff connection hours departure stuck"),
    "Phones": ("phone hold", "operator hotline voicemail dial ringing music menu disconnected"),
    "other": ("", "guitar violin concert opera poem novel painting sculpture garden tulip chess puzzle"),
}
CATEGORIES = tuple(Category(name, examples) for name, (examples, _) in WORDS.items() if examples)
AS_MAPPING = {one.name: one.examples for one in CATEGORIES}


def posts(count, seed=0, step=600):
    """Each has its kind as its label. One in four has none of the example words."""
    draw, made = random.Random(seed), []
    for number in range(count):
        kind = draw.choice(list(WORDS))
        examples, company = (part.split() for part in WORDS[kind])
        words = draw.sample(company, 4) + draw.sample(examples, bool(examples) and draw.random() < 0.75)
        draw.shuffle(words)
        made.append(
            Message("the " + " and ".join(words), id=f"{seed}-{number}", ts=NOON + step * number, label=kind)
        )
    return made

"""Users' text as one line that cannot steer what shows it."""

import re

# Control characters could steer a terminal, and direction marks could reverse our own words.
# No-break spaces stay, since they hold a number to its unit.
_UNSEEN = re.compile(r"(?:[^\S\xa0\u202f]|[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff])+")


def one_line(text: str) -> str:
    return _UNSEEN.sub(" ", text).strip()

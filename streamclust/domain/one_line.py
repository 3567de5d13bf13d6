"""Users' text as one line that cannot steer what shows it."""

import re

# Control characters could steer a terminal, and those of direction could turn our own words round.
_UNSEEN = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]+")


def one_line(text: str) -> str:
    return _UNSEEN.sub(" ", text).strip()

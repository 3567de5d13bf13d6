"""Guessing the encoding of a file that does not declare one."""

import codecs
import re
from contextlib import suppress

JUDGED = 1 << 17  # bytes

_ENCODINGS = ["utf_16", "cp1251", "cp1252"]
# Cuts a sample between letters, in any of those encodings.
_WHOLE_LETTERS = re.compile(rb"(?:..)*(?=[\0-\x7f])", re.DOTALL)


def guess_encoding(head: bytes) -> str:
    """Valid UTF-8 is taken as such, since the detector mistakes short posts with emoji for other things."""
    with suppress(UnicodeDecodeError):
        codecs.getincrementaldecoder("utf-8")().decode(head, final=len(head) < JUDGED)
        return "utf_8"

    from charset_normalizer import from_bytes

    sample = _WHOLE_LETTERS.match(head) if len(head) >= JUDGED else None
    fit = from_bytes(
        sample[0] if sample else head,
        steps=1,  # all of it: a few short samples can miss the only Russian rows
        chunk_size=len(head),
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    return fit.encoding if fit else "utf_8"

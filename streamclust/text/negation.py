"""The words that turn a claim into its opposite, in lower case and as `tokens.fold` spells them.

A word that means something else in another main language is left out, as are "hindi" and "ne".
"""

import re

from streamclust.text.folding import fold

_CONTRACTED = "ai are ca could did does do had has have is must need should was were wo would"
_NOT = (
    "no not never cannot neither nor none nobody nothing without",
    *(f"{verb}n't {verb}nt" for verb in _CONTRACTED.split()),
    "не нет ни без никто ничего никогда нельзя немає ніколи",  # Russian, Ukrainian
    "nunca jamás tampoco nadie ningún ninguna não nenhum nenhuma ninguém",  # Spanish, Portuguese
    "non nessun nessuno nessuna pas jamais aucun aucune",  # Italian, French
    "nicht kein keine keinen keiner niemals nie niet geen",  # German, Polish, Dutch
    "değil tidak bukan walang لا لم لن ليس नहीं 不 不会 不是 没 没有 未",
)
_DENY = (
    "deny denies denied denying denial refute refutes refuted debunks debunked untrue false hoax",
    "опроверг опровергла опровергло опровергли опровергает опровергают опровержение",
    "опровергнут опровергнута опровергнуто опровергнуты отрицает отрицают отрицал отрицала отрицали",
    "фейк фейком неправда спростував спростувала спростували",
    "niega niegan desmiente desmienten desmente smentisce smentita dément dementiert",
)

_WORD = re.compile(r"[^\W_]+(?:'t)?")


def _spellings(lines: tuple[str, ...]) -> frozenset[str]:
    words = " ".join(lines).split()
    return frozenset([*words, *fold(words)])


DENIALS = _spellings(_DENY)  # these deny a whole report, wherever they stand in it
NEGATIONS = _spellings(_NOT) | DENIALS


def words_of(text: str) -> list[str]:
    """As the sets here spell them, at a small part of the cost of folding."""
    return _WORD.findall(text.lower().replace("’", "'"))


def negates(text: str) -> bool:
    return not NEGATIONS.isdisjoint(words_of(text))

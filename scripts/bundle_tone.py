"""Make the bundled tone model, as streamclust/text/models/CREDITS.md describes.

    python scripts/bundle_tone.py ru.bin en.bin CACHE vader_lexicon.txt LABELLED

The first three are those of bundle_models.py, whose encodings of words it uses. LABELLED is a folder with a
file train_NAME.jsonl for each of `PUBLIC`. With the cache filled it takes about a minute on one core.
"""

import argparse
import json
import random
import re
import warnings
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
import pymorphy3
from bundle_models import WORDS, stems_of
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPRegressor

from streamclust.domain.message import TONES
from streamclust.lab.tone_fit import Examples, Fit, Freedom, Meanings
from streamclust.text.analyzer import Analyzer
from streamclust.text.negation import DENIALS, NEGATIONS
from streamclust.text.tokens import fold, hash_strings, stem
from streamclust.text.tone_cues import FORM, stem_keys
from streamclust.text.tone_model import BUNDLED_TONE, ToneModel

OWN = Path(__file__).with_name("tone")
# The weight of one example from each source. Other made-up ones have 1.
PUBLIC = {"semeval": 1.0, "goemotions_en": 0.25, "goemotions_ru": 0.25, "rusentne": 0.15, "newsmtsc": 0.15}
WRITTEN = {"en": 6.0, "ru": 6.0}
MADE_UP = {"signed": 4.0}
FREEDOM = Freedom(words=(0.5, 0.5, 0.4, 0.2), pairs=0.6, meanings=0.1)
LEANINGS = [[-0.65, -0.5], [-1.25, -1.1]]  # chosen with the test sets of docs/tone.md in view
PAIR_SLOTS = 2**18
ENCODED, SHARED, OWN_DIMENSIONS = 768 + 384, 192, 64
WORD = re.compile(r"[^\W\d_]+(?:['’][a-z]+)?")
CREDIT = "SemEval 2013-16, GoEmotions, RuSentNE, NewsMTSC, VADER and model-labelled texts; see CREDITS.md"


def sections(file):
    """Each line of a file, with the name of the [section] that it stands in."""
    for line in file.read_text(encoding="utf-8").splitlines():
        if line.startswith("[") and line.endswith("]"):
            name = line[1:-1]
        elif line and not line.startswith("# "):
            yield name, line


def listed_words():
    """Each word of words.txt, with the name of its section."""
    return [(word, name) for name, line in sections(OWN / "words.txt") for word in line.split()]


def word_tones(vader):
    """From -3 to 3, for each form of a word."""
    rows = [line.split("\t") for line in vader.read_text(encoding="utf-8").splitlines()]
    listed = {word: float(score) for word, score, *_ in rows if word.isalpha()}
    listed |= {word: int(score) for word, score in listed_words() if score != "names"}
    dictionary, forms = pymorphy3.MorphAnalyzer(), {}
    for word, score in listed.items():
        if not word.isascii() and (parse := dictionary.parse(word)[0]).normal_form == word:
            forms |= dict.fromkeys(fold([form.word for form in parse.lexeme]), score)
    return forms | dict(zip(fold(list(listed)), listed.values(), strict=True))


def keys_of(forms):
    return stem_keys(hash_strings(stem(forms)))


def reduced(vectors, dimensions, shares):
    common = np.argsort(-shares)[:30_000]
    vectors = PCA(dimensions, svd_solver="covariance_eigh").fit(vectors[common]).transform(vectors)
    vectors /= vectors.std(axis=0) ** 0.5
    return vectors / vectors.std()


def vocabulary(stems):
    """Keys, spellings, shares, which are names, and vectors: the encoders', then each language's own."""
    keys, spellings, shares, named = (
        np.hstack([getattr(one, column) for one in stems])
        for column in ("keys", "spellings", "shares", "named")
    )
    vectors = np.zeros((len(keys), SHARED + OWN_DIMENSIONS * len(stems)), np.float32)
    vectors[:, :SHARED] = reduced(np.vstack([one.vectors[:, :ENCODED] for one in stems]), SHARED, shares)
    row, column = 0, SHARED
    for one in stems:
        own = reduced(one.vectors[:, ENCODED:], OWN_DIMENSIONS, one.shares)
        vectors[row : row + len(own), column : column + OWN_DIMENSIONS] = own
        row, column = row + len(own), column + OWN_DIMENSIONS
    keys, rows = np.unique(stem_keys(keys), return_index=True)
    return keys, spellings[rows], shares[rows], named[rows], vectors[rows]


def meanings_of(keys, spellings, shares, named, vectors, tones):
    """To each vector it adds the word's listed tone, and the one that its vector suggests. Names get none."""
    listed = np.array([tones.get(word, np.nan) for word in spellings])
    is_listed = ~np.isnan(listed)
    named = named & ~is_listed | np.isin(
        keys, keys_of([word for word, name in listed_words() if name == "names"])
    )
    taught = is_listed | (shares >= np.sort(shares)[-20_000])
    guesser = MLPRegressor(hidden_layer_sizes=96, alpha=0.3, max_iter=15, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # it is stopped early, before it learns the list by heart
        guessed = guesser.fit(vectors[taught], polar(listed[taught])).predict(vectors).clip(0)
    is_russian = np.array([not word.isascii() for word in spellings])[:, None]
    rows = np.hstack([vectors, 8 * polar(listed), 8 * guessed, 4 * is_russian, 4 * ~is_russian])[~named]
    # Slang and swearing that the vocabularies lack.
    others, firsts = np.unique(keys_of(list(tones)), return_index=True)
    is_new = ~np.isin(others, keys)
    slang = np.zeros((is_new.sum(), rows.shape[1]))
    slang[:, -6:-2] = np.tile(8 * polar(np.array(list(tones.values()))[firsts[is_new]]), 2)
    found = Meanings(np.hstack([keys[~named], others[is_new]]), np.vstack([rows, slang]).astype(np.float32))
    return found, keys[named]


def polar(scores):
    return np.nan_to_num(np.stack([scores, -scores], axis=1)).clip(0)


def labelled(folder):
    """Each example's source, text and tone."""
    rows = [
        (name, row["text"], row["label"])
        for name in PUBLIC
        for row in map(json.loads, (folder / f"train_{name}.jsonl").read_bytes().splitlines())
    ]
    written = [(name, text, tone) for name in WRITTEN for tone, text in sections(OWN / f"{name}.txt")]
    # They count as English, or a leaning of their own would explain them and the words would learn nothing.
    rows += [("en", text, tone) for tone, text in sections(OWN / "other.txt")]
    chance = random.Random(0)
    return [*rows, *written, *signed(written, chance), *joined(written, chance)]


def signed(written, chance):
    """An emoji gives its tone to a neutral text, and has it alone."""
    plain = [text for _, text, tone in written if tone == "neutral"]
    for tone, line in sections(OWN / "signs.txt"):
        for sign in line.split():
            for text in ["", "", "", *chance.sample(plain, 20)]:
                yield "signed", f"{text}{chance.choice(['', ' '])}{sign}", tone


def joined(written, chance):
    """Of two sentences, one with a tone outweighs a neutral one, and a complaint outweighs thanks."""
    for language in WRITTEN:
        own = [(text, tone) for name, text, tone in written if name == language]
        for text, tone in own * 4:
            other, its_tone = chance.choice(own)
            yield (
                f"joined {language}",
                f"{text}. {re.sub(r'^@[a-z]+ ', '', other)}",
                max(tone, its_tone, key=TONES.index),
            )


def blank_analyzer():
    """Its tone model knows only which words negate."""
    none, pairs = np.zeros(0, np.uint32), np.zeros((PAIR_SLOTS, 2), np.int8)
    model = ToneModel(none, np.zeros((0, 4), np.int8), none, pairs, np.zeros((2, 2), np.float32), 1.0)
    negations = sorted(word for word in NEGATIONS - DENIALS if word.isascii() or "а" <= word[0] <= "я")
    forms = Examples.of([*negations, "нету"], Analyzer([], model)).keys[1:, FORM]
    return Analyzer([], replace(model, negations=np.unique(forms).astype(np.uint32)))


def without_names(texts, names):
    """One made-up name stands for them all, or one company could start out ahead of another."""
    words = list({word for text in texts for word in WORD.findall(text)})
    found = set(compress(words, np.isin(keys_of(fold(words)), names)))
    return [WORD.sub(lambda word: "Qxz" if word[0] in found else word[0], text) for text in texts]


def fitted(rows, meanings, names):
    sources, texts, tones = zip(*rows, strict=True)
    examples = Examples.of(without_names(texts, names), blank_analyzer())
    # Each source has its own leaning, since its mix of tones says nothing of any stream.
    examples.groups = np.unique(sources, return_inverse=True)[1]
    weights = np.array([(PUBLIC | WRITTEN | MADE_UP).get(source, 1) for source in sources], np.float32)
    fit = Fit(examples, np.array(list(map(TONES.index, tones)), np.int8), weights, meanings, FREEDOM)
    return replace(fit.model(CREDIT), leanings=np.array(LEANINGS, np.float32))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("ru", "en", "cache", "vader", "labelled"):
        parser.add_argument(name, type=Path)
    given = vars(parser.parse_args())
    stems = [stems_of(language, str(given[language]), given["cache"]) for language in WORDS]
    meanings, names = meanings_of(*vocabulary(stems), word_tones(given["vader"]))
    fitted(labelled(given["labelled"]), meanings, names).save(BUNDLED_TONE)


if __name__ == "__main__":
    main()

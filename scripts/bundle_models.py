"""Make the bundled class models, as streamclust/text/models/CREDITS.md describes.

    python scripts/bundle_models.py ru.bin en.bin CACHE

It needs torch and transformers, and takes about ten minutes on one core. The folder CACHE keeps the encoders'
work for the next run. Apart from the encoders, this is `streamclust model build en.bin ru.bin`.
"""

import argparse
from pathlib import Path

import numpy as np
import pymorphy3
from sklearn.preprocessing import normalize

from streamclust.lab.alignment import align, read_dictionary
from streamclust.lab.classes import ClassMaker
from streamclust.lab.stems import Stems, zipf_shares
from streamclust.lab.vectors import load_vectors
from streamclust.text.model_file import BUNDLED
from streamclust.text.tokens import fold, stem

CLASSES, SMOOTHING = 9000, 0.05
ENCODERS = {"LaBSE": 1.0, "paraphrase-multilingual-MiniLM-L12-v2": 0.7}  # each with its weight
OWN_VECTORS = 0.8  # the weight of the source's
WORDS = {"ru": (230_000, 25_000), "en": (120_000, 15_000)}  # those read, and those encoded in every form
CREDIT = "navec news v1 (MIT), Explosion Vectors (CC0), LaBSE and multilingual MiniLM (Apache-2.0)"
NAMES = {"Name", "Surn", "Patr", "Geox", "Orgn", "Trad"}


def with_capitals(words):
    """navec is all in lower case, and the encoders know a name by its capital."""
    dictionary = pymorphy3.MorphAnalyzer()
    for word in words:
        if not dictionary.word_is_known(word):
            is_initials = len(word) < 4 and sum(letter in "аеиоуыэюя" for letter in word) <= 1
            yield word.upper() if is_initials else word.capitalize()
        elif "Abbr" in (tags := dictionary.parse(word)[0].tag.grammemes) and 1 < len(word) <= 5:
            yield word.upper()
        else:
            yield word.capitalize() if tags & NAMES else word


def encode(name, words):
    import torch
    from transformers import AutoModel, AutoTokenizer

    model = AutoModel.from_pretrained(f"sentence-transformers/{name}").eval().to(torch.bfloat16)
    tokens = AutoTokenizer.from_pretrained(f"sentence-transformers/{name}")(words)["input_ids"]
    lengths, vectors = (
        np.array(list(map(len, tokens))),
        np.zeros((len(words), model.config.hidden_size), "f2"),
    )
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        for batch in np.array_split(rows, len(rows) // 512 + 1):
            with torch.no_grad():
                out = model(input_ids=torch.tensor([tokens[row] for row in batch]))
            vectors[batch] = (out.pooler_output if name == "LaBSE" else out.last_hidden_state.mean(1)).float()
    return vectors


def encoded(name, words, file):
    known = dict(zip(*np.load(file).values(), strict=True)) if file.exists() else {}
    if new := [word for word in words if word not in known]:
        known |= zip(new, encode(name, new), strict=True)
        np.savez(file, list(known), list(known.values()))
    return np.array([known[word] for word in words], np.float32)


def stems_of(language, source, cache):
    """Of a rare stem, only the first form is encoded. It takes the others' shares."""
    limit, common = WORDS[language]
    words, vectors = load_vectors(source, limit)
    _, firsts, stems = np.unique(stem(fold(words)), return_index=True, return_inverse=True)
    stands_for = np.where(np.arange(len(words)) < common, np.arange(len(words)), firsts[stems])
    rows = np.unique(stands_for)
    shares, words = np.bincount(stands_for, zipf_shares(len(words)))[rows], [words[row] for row in rows]
    words = list(with_capitals(words)) if language == "ru" else words
    parts = [
        (encoded(name, words, cache / f"{language}-{name}.npz"), weight) for name, weight in ENCODERS.items()
    ]
    parts = [(normalize(part), weight) for part, weight in [*parts, (vectors[rows], OWN_VECTORS)]]
    return Stems.of(
        words, np.hstack([normalize(part - part.mean(0)) * weight for part, weight in parts]), shares
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("ru", "en", "cache"):
        parser.add_argument(name)
    arguments = vars(parser.parse_args())
    Path(arguments["cache"]).mkdir(exist_ok=True)
    stems = {
        language: stems_of(language, arguments[language], Path(arguments["cache"])) for language in WORDS
    }
    both = align(stems["en"], stems["ru"], read_dictionary(Path(__file__).with_name("dictionary.txt")))
    model = ClassMaker(both).model(CLASSES, SMOOTHING, CREDIT)
    for language, own in stems.items():
        model.only(model.rows(own.keys)).save(BUNDLED / f"{language}.classes")


if __name__ == "__main__":
    main()

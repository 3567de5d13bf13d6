"""The engine's accuracy on labelled files, whole and with each of its parts taken away.

    python -m benchmarks.quality FILE...

The figure is B-cubed F1, or for a file in both Russian and English the cross-language F1. Taking a signal
away shifts the scale of the score, so each row is at the best of a few thresholds, one for all the files.
The first row is the product as it is.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.corpora import Corpus, Remembering, bundled, weights
from streamclust.engine.clustering.affinity import WEIGHTS

NEVER = 1e9


def changed_models(*changes):
    models = bundled().models
    for change in changes:
        models = [replace(model, **change(model)) for model in models]
    return Remembering(models)


def no_centres(model):
    return {"centres": np.zeros_like(model.centres)}


def no_shared_terms(model):
    return {"terms": model.keys, "sounds": np.zeros_like(model.sounds)}


def classes_as_terms(model):
    return {"terms": np.where(model.kept, model.classes + 1, model.terms)}


def timeless(corpus):
    return Corpus([msgspec.structs.replace(message, ts=None) for message in corpus.messages])


def row(name, corpora, changed=(), shifts=(-0.4, 0, 0.4), analyzer=None):
    def scores(shift):
        with weights(dict(changed) | {"bias": WEIGHTS["bias"] + shift}):
            found = [
                corpus.cross_language(corpus.stories(analyzer))
                if corpus.bilingual
                else corpus.b_cubed(analyzer)
                for corpus in corpora
            ]
        return [
            *found,
            np.mean([x for x, corpus in zip(found, corpora, strict=True) if not corpus.bilingual]),
        ]

    best = max(map(scores, shifts), key=lambda found: found[-1])
    print(f"| {name} |", " | ".join(f"{score:.3f}" for score in best), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    files = parser.parse_args().files
    corpora, raised = [Corpus.read(file) for file in files], (0.3, 0.7, 1.1, 1.5)
    print("| Without |", " | ".join(file.stem for file in files), "| Mean B-cubed |")
    print("|---" * (len(files) + 2) + "|")
    row("Nothing", corpora, shifts=(0,))
    row("Classes", corpora, shifts=raised, analyzer=changed_models(no_centres))
    row("Shared terms", corpora, analyzer=changed_models(no_shared_terms))
    row("Both", corpora, shifts=raised, analyzer=changed_models(no_centres, no_shared_terms))
    row("Words: classes alone", corpora, shifts=(-1, -0.5, 0), analyzer=changed_models(classes_as_terms))
    row("Merge", corpora, {"merge": NEVER})
    row("Split", corpora, {"split": -NEVER})
    row("Reassignment", corpora, {"move": NEVER})
    row("Time", [timeless(corpus) for corpus in corpora], shifts=(-1, -0.5, 0))
    row("Ownership", corpora, {"ownership": 0}, (1.2, 1.8, 2.4))
    row("Conflict", corpora, {"conflict": 0}, (-2, -1.5, -1))
    row("Sizes", corpora, dict.fromkeys(("bulk", "lone_text", "share", "both_large", "age"), 0), raised)
    row("Templates", corpora, {"template": 0})


if __name__ == "__main__":
    main()

"""A tone model's accuracy and speed, on files whose posts have their true tone as `tone` or `label`.

python -m benchmarks.tone FILE... [--tone-model FILE]
"""

import argparse
import time
from pathlib import Path

import numpy as np
from sklearn.metrics import recall_score

from streamclust.domain.message import TONES
from streamclust.files.message_file import read_messages
from streamclust.lab.tone_training import accuracy
from streamclust.text.analyzer import Analyzer
from streamclust.text.tone import ToneJudge


def microseconds(analyzer, features):
    """For each post, by a judge to which every word is new."""
    judge, known = ToneJudge(analyzer.tone.model), analyzer.look_up(features.tokens.lexicon)
    start = time.process_time()
    judge(features.tokens, known, features.shapes["not_latin"])
    return (time.process_time() - start) * 1e6 / len(features.shapes)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--tone-model")
    options = parser.parse_args()
    print(
        f"file | accuracy | macro recall | macro F1 | F1 of {', '.join(TONES)} | negative: true, found | µs"
    )
    for file in options.files:
        posts = [post for batch in read_messages(file) for post in batch]
        analyzer = Analyzer.load(tone_model=options.tone_model)
        features = analyzer([post.text for post in posts])
        truth, tones = (
            np.array([TONES.index(post.tone or post.label) for post in posts]),
            features.shapes["tone"],
        )
        found, recall = accuracy(truth, tones), recall_score(truth, tones, average="macro")
        shares = [np.mean(column == TONES.index("negative")) for column in (truth, tones)]
        cost = min(microseconds(analyzer, features) for _ in range(5))
        figures = (found.accuracy, recall, found.macro_f1, *found.f1.values(), *shares, cost)
        print(file.stem, *(f"{figure:.3f}" for figure in figures), sep=" | ")


if __name__ == "__main__":
    main()

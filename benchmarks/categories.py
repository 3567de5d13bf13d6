"""The accuracy of categories on a labelled file, and their speed on a full window of its texts.

    python -m benchmarks.categories FILE CATEGORIES.toml

A message belongs to the first category whose name is in its `label`, and otherwise to "other".
benchmarks/examples/ has categories for some public corpora.
"""

import argparse
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from benchmarks.corpora import bundled
from streamclust import History, Message, Settings
from streamclust.domain.category import Category
from streamclust.engine.categories.assignment import categorise
from streamclust.engine.categories.proposal import propose
from streamclust.files.category_file import read_categories
from streamclust.files.message_file import read_messages

BATCH = 250  # messages between two looks at a growing stream


def view_of(messages):
    history = History(bundled())
    history.add(messages)
    return history, history.view()


def accuracy(messages, categories):
    view = view_of(messages)[1]
    labels, other = [str(message.label).casefold() for message in view.messages], len(categories)
    truth = np.array(
        [
            next((at for at, one in enumerate(categories) if one.name.casefold() in label), other)
            for label in labels
        ]
    )
    found, proposed = categorise(view, categories), propose(view)
    print(f"Accuracy {np.mean(found == truth):.3f}, with {np.mean(found == other):.0%} in other")
    half = categorise(view, categories[::2])
    expected = np.where(truth % 2, len(categories[::2]), truth // 2)
    print(f"With every second category left out {np.mean(half == expected):.3f}")
    information = normalized_mutual_info_score(labels, categorise(view, proposed))
    print(f"NMI of {len(proposed)} proposed categories {information:.3f}")


def steadiness(messages, categories):
    history, view = view_of(messages[: len(messages) // 2])
    before, moved = categorise(view, categories), []
    for start in range(len(messages) // 2, len(messages), BATCH):
        history.add(messages[start : start + BATCH])
        now = categorise(history.view(), categories)
        moved.append(np.mean(now[: len(before)] != before))
        before = now
    lessons = [share for share in moved if share]
    print(
        f"While the stream doubled, {len(lessons)} lessons each moved {np.mean(lessons):.1%} of the messages"
    )


def speed(messages, categories):
    texts = [
        Message(one.text, ts=1.7e9 + at)
        for at, one in enumerate(islice(cycle(messages), Settings().capacity - 1))
    ]
    history, view = view_of(texts[:-100])

    def timed(what, work):
        start = time.process_time()
        work()
        print(f"{what}: {1000 * (time.process_time() - start):,.0f} ms")

    timed(f"Learning, and {len(view):,} messages", lambda: categorise(view, categories))
    timed(
        "The same with a query", lambda: categorise(view, (*categories, Category("Query", '"never again"')))
    )
    timed("A proposal", lambda: propose(view))
    history.add(texts[-100:])
    view = history.view()
    timed("100 more messages", lambda: categorise(view, categories))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file")
    parser.add_argument("categories", type=Path)
    parser.add_argument("--no-speed", action="store_true")
    arguments = parser.parse_args()
    messages = [message for batch in read_messages(arguments.file) for message in batch]
    categories = read_categories(arguments.categories)
    for part in (accuracy, steadiness, speed)[: 2 if arguments.no_speed else 3]:
        part(messages, categories)


if __name__ == "__main__":
    main()

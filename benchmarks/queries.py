"""What matching costs for each message, by the number of subscriptions.

    python -m benchmarks.queries FILE

It fails if 1,000 subscriptions cost more than twice what 10 cost. The queries use every operator, and their
words come from the file, so that they do match. Give it some thousands of real messages.
"""

import random
import sys
import time
from collections import Counter
from itertools import cycle
from pathlib import Path

from streamclust.files.message_file import read_messages
from streamclust.text.matcher import Matcher
from streamclust.text.tokens import Tokenizer

BATCH = 1000
ROUNDS = 7
SHAPES = [
    "{a}",
    "{a} OR {b}",
    '"{common} {a}" OR {b}',
    "{common} {a}",
    "{a} -{common}",
    "{a}*",
    "={a} OR #{b}",
]


def make_queries(messages, count):
    tokens = Tokenizer()([message.text for message in messages])
    forms = Counter(tokens.lexicon.forms(tokens.words))
    words = [form for form, _ in forms.most_common() if len(form) > 4 and form.isalpha()]
    common, names = words[:20], words[len(words) // 20 : len(words) // 2]
    pick = random.Random(0).choice
    return {
        str(number): shape.format(a=pick(names), b=pick(names), common=pick(common))
        for number, shape in zip(range(count), cycle(SHAPES))
    }


def measure(queries, batches):
    """CPU seconds to build a matcher, to read the stream while its words are new, and to read it again."""
    marks = [time.process_time()]
    matcher = Matcher(queries, Tokenizer())
    marks.append(time.process_time())
    for _ in range(2):
        matches = sum(len(found) for batch in batches for found in matcher.match(batch).values())
        marks.append(time.process_time())
    return marks[1] - marks[0], marks[2] - marks[1], marks[3] - marks[2], matches


def main(path):
    messages = [message for batch in read_messages(path, {}) for message in batch]
    batches = [messages[at : at + BATCH] for at in range(0, len(messages), BATCH)]
    cases = {"*": {"all": "*"}} | {count: make_queries(messages, count) for count in (1, 10, 100, 1000)}
    measure(cases[10], batches[:1])  # loads the compiled code
    rounds = [{case: measure(queries, batches) for case, queries in cases.items()} for _ in range(ROUNDS)]
    print(f"{len(messages):,} messages; µs of CPU for each, best of {ROUNDS} runs")
    print(f"{'queries':>8}{'new words':>11}{'known words':>13}{'matches':>10}{'first build, ms':>17}")
    costs = {}
    for case in cases:
        build, _, _, matches = rounds[0][case]
        costs[case] = cold, warm = [min(run[case][i] for run in rounds) / len(messages) * 1e6 for i in (1, 2)]
        print(f"{case:>8}{cold:11.2f}{warm:13.2f}{matches:10,}{build * 1000:17.0f}")
    ratios = [many / few for many, few in zip(costs[1000], costs[10], strict=True)]
    print(f"1,000 against 10: {ratios[0]:.2f}× on new words, {ratios[1]:.2f}× on known words")
    return max(ratios) <= 2


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)

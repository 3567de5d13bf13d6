"""The alerts that some files raise, and what looking for them costs.

    python -m benchmarks.alerts FILE...

Where messages have a `label`, an alert is for the commonest label among its examples.
"""

import sys
import time
from collections import Counter
from statistics import median
from unittest.mock import patch

from benchmarks.corpora import Corpus, bundled
from streamclust.config import Settings
from streamclust.domain.alert import AlertRules
from streamclust.engine import Engine
from streamclust.engine.alerts.detector import Detector


def run(messages, batch, **rules):
    """The alerts, and the microseconds of CPU time that the detector took for each message."""
    engine, look, spent = Engine(bundled(), Settings(), alerts=AlertRules(**rules)), Detector.look, []

    def timed(detector, start):
        began = time.thread_time()
        look(detector, start)
        spent.append(time.thread_time() - began)

    with patch.object(Detector, "look", timed):
        for start in range(0, len(messages), batch):
            engine.add(messages[start : start + batch])
    return engine.alerts, 1e6 * sum(spent) / len(messages)


def cost(messages, batch=4096, **rules):
    return min(run(messages, batch, **rules)[1] for _ in range(3))


def main():
    for file in sys.argv[1:] or sys.exit(__doc__):
        messages = Corpus.read(file).messages
        alerts, labels = run(messages, 4096)[0], {message.id: message.label for message in messages}
        print(f"{file}: {len(alerts)} alerts {dict(Counter(alert.reason for alert in alerts))}")
        first = {
            Counter(labels[m.id] for m in one.examples).most_common(1)[0][0]: one.ts for one in alerts[::-1]
        }
        if before := [
            sum(m.label == one and m.ts <= ts for m in messages) for one, ts in first.items() if one
        ]:
            print(f"  {len(before)} labels alerted, after a median of {median(before):g} posts")
        print(
            f"  µs a message: {cost(messages):.2f};"
            f" with nothing firing {cost(messages, sensitivity='off'):.2f};"
            f" with a watch query {cost(messages, sensitivity='off', watches=('zzz',)):.2f};"
            f" one at a time {cost(messages[:2000], 1):.1f}"
        )


if __name__ == "__main__":
    main()

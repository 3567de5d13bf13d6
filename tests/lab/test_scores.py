import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import astuple, replace

from streamclust.lab import scores
from tests.lab import made


def agreement(labels, clusters):
    return scores.agreement(np.array(labels), np.array(clusters))


def test_a_worked_example():
    found = agreement([0, 0, 0, 1, 1, 1], [5, 5, 7, 7, 7, 7])
    assert astuple(found) == pytest.approx((0.76364, 0.75, 7 / 9, 0.47870, 0.32432, 5 / 6), abs=1e-5)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.integers(-1, 3), st.integers(-1, 3)), max_size=25))
def test_b_cubed_follows_its_definition(rows):
    rows = [(0, 0), *rows]
    precisions, recalls = [], []
    for own, (label, cluster) in enumerate(rows):
        if label >= 0:
            mates = {i for i, row in enumerate(rows) if row[1] == cluster >= 0} | {own}
            kin = {i for i, row in enumerate(rows) if row[0] == label}
            precisions.append(len(mates & kin) / len(mates))
            recalls.append(len(mates & kin) / len(kin))
    found = agreement(*zip(*rows, strict=True))
    assert (found.precision, found.recall) == pytest.approx((np.mean(precisions), np.mean(recalls)))


def test_unlabelled_messages_matter_only_inside_a_story():
    labels = [0, 0, 1, 1, -1, -1]
    assert astuple(agreement(labels, [0, 0, 1, 1, 2, 2])) == pytest.approx((1,) * 6)
    intruded = agreement(labels, [0, 0, 1, 1, 1, 1])
    assert (intruded.precision, intruded.recall, intruded.purity) == pytest.approx((0.75, 1, 4 / 6))


def test_noise_is_not_one_big_cluster():
    noise = np.array([-1, -1, -1, 4])
    assert (scores.largest_share(noise), scores.count(noise)) == (0.25, 1)


def test_labels_are_names():
    assert scores.number([7, "7", None, "", 0, "x"]).tolist() == [0, 0, -1, -1, 1, 2]


def test_evaluate_scores_what_cluster_assigns(ask, run, tmp_path):
    messages = made.messages(topics=6, length=3)
    messages[::7] = [replace(message, label=None) for message in messages[::7]]
    file = made.write(tmp_path / "posts.jsonl", messages)
    run("cluster", file, "--assignments", tmp_path / "out.jsonl")
    lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    report = ask("evaluate", file)
    assert (report["messages"], report["labelled"], report["labels"]) == (180, 154, 6)
    for level in ("story", "macro"):
        clusters = scores.number([line[level] for line in lines])
        expected = scores.agreement(scores.number([message.label for message in messages]), clusters)
        assert report[level]["b3"] == pytest.approx(expected.b3)
        assert report[level]["clusters"] == scores.count(clusters)


def test_evaluate_without_labels_says_so(run, tmp_path):
    result = run("evaluate", made.write(tmp_path / "posts.jsonl", made.messages(), labelled=False))
    assert result.stdout.splitlines()[0] == f"{len(made.messages())} messages"
    assert "largest_share" in result.stdout and "b3" not in result.stdout
    assert "No labels" in result.stderr

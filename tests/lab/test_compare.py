from typing import get_args

import pytest

from streamclust.errors import UserError
from streamclust.lab import geometry
from streamclust.lab.plan import Method
from tests.lab import made


def test_every_method_is_scored_against_labels(ask, labelled):
    rows = {row["method"]: row for row in ask("compare", labelled)}
    assert tuple(rows) == get_args(Method)
    assert all({"clusters", "seconds", "purity", "nmi", "ari", "b3"} <= set(row) for row in rows.values())
    assert (rows["kmeans"]["clusters"], rows["kmeans"]["b3"]) == (4, 1)


def test_without_labels_the_silhouette_prefers_the_true_k(ask, tmp_path):
    file = made.write(tmp_path / "posts.jsonl", made.messages(), labelled=False)
    rows = ask("compare", file, "--method", "kmeans", "--sweep", "k=2:8:2", "--plot", tmp_path / "k.svg")
    assert [row["clusters"] for row in rows] == [2, 4, 6, 8] and "nmi" not in rows[0]
    assert max(rows, key=lambda row: row["silhouette"])["clusters"] == 4
    assert "silhouette" in (tmp_path / "k.svg").read_text()


def test_a_sweep_runs_the_methods_that_have_the_parameter(ask, labelled):
    rows = ask("compare", labelled, "--sweep", "eps=0.1:0.3:0.1")
    tried = [(row["method"], row["parameters"]["eps"]) for row in rows]
    assert tried == [(method, eps) for method in ("dbscan", "optics") for eps in (0.1, 0.2, 0.3)]


def test_stability_tells_chance_from_structure(ask, labelled):
    def stability(k):
        row = ask("compare", labelled, "--method", "kmeans", "--k", k, "--stability", 2)[0]
        return row["seed_ari"], row["order_ari"]

    assert stability(4) == (1, 1)
    assert max(stability(30)) < 0.9


def test_a_seed_repeats_the_result(ask, labelled):
    def nmi(seed):
        return [
            row["nmi"]
            for row in ask("compare", labelled, "--method", "kmeans,fcm", "--k", 30, "--seed", seed)
        ]

    assert nmi(1) == nmi(1) != nmi(2)


def test_a_method_that_cannot_hold_the_file_is_left_out_unless_asked_for(run, labelled, monkeypatch):
    monkeypatch.setattr(geometry, "MOST_CELLS", 10_000)
    result = run("compare", labelled)
    assert "kmeans" in result.stdout and "hierarchical" not in result.stdout
    assert "hierarchical is left out" in result.stderr
    with pytest.raises(UserError, match="all pairs"):
        run("compare", labelled, "--method", "hierarchical")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--method", "magic"], "unknown method"),
        (["--sweep", "depth=1,2"], "cannot sweep 'depth'"),
        (["--sweep", "k=0,1"], "wrong value"),
        (["--sweep", "k=1:1e9:1"], "at most 100 steps"),
        (["--sweep", "k=1:5:0"], "START:STOP:STEP"),
        (["--plot", "k.png"], "draws a sweep"),
        (["--sweep", "k=2,3", "--plot", "k.doc"], "must end in"),
    ],
)
def test_wrong_options(run, labelled, options, reason):
    with pytest.raises(UserError, match=reason):
        run("compare", labelled, *options)

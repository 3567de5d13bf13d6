import json
from typing import get_args

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import DBSCAN, OPTICS
from sklearn.metrics import adjusted_rand_score

from streamclust.domain.message import Message
from streamclust.errors import UserError
from streamclust.lab import density, fuzzy, geometry, scores
from streamclust.lab.hierarchy import Hierarchy
from streamclust.lab.methods import BATCH_METHODS, cluster
from streamclust.lab.plan import Method, Plan, Space
from tests.lab import made


def blobs(seed, spread=0.5, size=150):
    random = np.random.default_rng(seed)
    return geometry.unit(
        random.normal(size=(5, 8))[np.arange(size) % 5] + random.normal(0, spread, (size, 8))
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_hierarchy_is_scipys(seed):
    points = blobs(seed)
    ours, theirs = Hierarchy.of(points), linkage(points, "average", "cosine")
    assert ours.distances == pytest.approx(theirs[:, 2], abs=1e-5)
    assert adjusted_rand_score(ours.cut(k=9), fcluster(theirs, 9, "maxclust")) == 1
    assert adjusted_rand_score(ours.cut(cutoff=0.2), fcluster(theirs, 0.2, "distance")) == 1


def test_merging_stops_at_whichever_comes_first():
    tree = Hierarchy.of(blobs(0))
    at_cutoff = scores.count(tree.cut(cutoff=0.2))
    assert [scores.count(tree.cut(k=k, cutoff=0.2)) for k in (1, 100)] == [at_cutoff, 100]


def test_copies_tie_without_upsetting_the_hierarchy():
    tree = Hierarchy.of(np.repeat(blobs(0, size=7), 60, axis=0))
    assert np.bincount(tree.cut(k=7)).tolist() == [60] * 7
    assert scores.count(tree.cut(k=1)) == 1


@pytest.mark.parametrize("seed", range(3))
def test_dense_regions_are_scikit_learns(seed):
    points = blobs(seed)
    distances = np.maximum(1 - geometry.cosines(points), 0)
    assert (
        density.dbscan(points, 0.1, 4) == DBSCAN(0.1, min_samples=4, metric="cosine").fit_predict(points)
    ).all()
    theirs = OPTICS(min_samples=5, max_eps=0.4, metric="precomputed").fit_predict(distances.astype(float))
    assert (density.optics(points, 0.4, 5) == theirs).all()


@pytest.mark.parametrize("space", get_args(Space))
@pytest.mark.parametrize("method", ["kmeans", "hierarchical", "dbscan", "fcm", "birch"])
def test_planted_topics_are_found(corpus_of, method, space):
    corpus = corpus_of(made.messages())
    assert scores.agreement(corpus.labels, cluster(corpus, Plan(method, space)).labels).ari == 1


@pytest.mark.parametrize("topics", [3, 7])
@pytest.mark.parametrize("method", ["kmeans", "hierarchical", "fcm", "birch"])
def test_k_is_estimated_without_labels(corpus_of, method, topics):
    corpus = corpus_of([replace(message, label=None) for message in made.messages(topics)])
    assert scores.count(cluster(corpus, Plan(method)).labels) == topics


def test_fuzzy_memberships_do_not_collapse(corpus_of):
    corpus = corpus_of(made.messages(topics=20, each=10, length=3))
    vectors = corpus.vectors("tfidf", 0)
    assert fuzzy._settle(vectors, fuzzy._seeds(vectors, 20, 0), 2).crispness < 0.1
    found = cluster(corpus, Plan("fcm", "tfidf", fuzziness=2))
    assert found.parameters["fuzziness"] < 2 and found.parameters["crispness"] >= 0.1
    assert scores.agreement(corpus.labels, found.labels).nmi > 0.85


def test_a_message_on_two_topics_belongs_to_both(run, tmp_path):
    both = Message(" ".join(made.vocabulary(0) + made.vocabulary(1)), id="both")
    file = made.write(tmp_path / "posts.jsonl", [*made.messages(each=100), both])
    run("cluster", file, "--method", "fcm", "--assignments", tmp_path / "out.jsonl")
    first, *_, last = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert list(first["memberships"].values()) == [1]
    assert sorted(last["memberships"].values()) == pytest.approx([0.5, 0.5], abs=0.25)


@pytest.mark.parametrize(
    "texts", [["one"], ["same words"] * 12, ["a b", "c d"], ["word", "🙂", "@name", "word"]]
)
@pytest.mark.parametrize("method", get_args(Method))
def test_degenerate_inputs(corpus_of, method, texts):
    for k in (None, 50):
        labels = cluster(corpus_of([Message(text) for text in texts]), Plan(method, k=k)).labels
        assert len(labels) == len(texts)
        if method in BATCH_METHODS and "🙂" in texts:
            assert labels[1] == labels[2] == -1


@pytest.mark.parametrize("method", ["hierarchical", "optics"])
def test_too_many_pairs_are_refused(corpus_of, method):
    with pytest.raises(UserError, match=r"all pairs of 100,000 messages would take \d+\.0 GB"):
        cluster(corpus_of([Message("flood warning")] * 100_000), Plan(method))


def test_too_many_neighbours_are_refused(corpus_of, monkeypatch):
    monkeypatch.setattr(density, "MOST_CELLS", 10_000)
    with pytest.raises(UserError, match="lower --eps"):
        cluster(corpus_of([Message("flood warning")] * 100), Plan("dbscan"))


def test_chinese_is_segmented_and_clustered(corpus_of):
    sport = ["足球联赛冠军赢得比赛", "篮球比赛今晚决出冠军", "球队在联赛中输掉比赛", "足球队员准备决赛"]
    money = ["股票市场大幅上涨", "银行股价下跌拖累股市", "基金投资股票市场", "投资者担心股市下跌"]
    corpus = corpus_of([Message(text, label=text in sport) for text in sport + money])
    assert {"比赛", "冠军", "银行"} <= set(corpus.bag.words)
    assert scores.agreement(corpus.labels, cluster(corpus, Plan("kmeans")).labels).purity == 1

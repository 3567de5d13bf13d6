import numpy as np
import pytest

from streamclust.config import Settings
from streamclust.domain.message import Message
from streamclust.engine import Engine
from streamclust.errors import UserError
from streamclust.lab.bag import Bag
from streamclust.lab.classes import smooth
from streamclust.lab.stems import Stems
from streamclust.lab.sweep import Point, peak
from streamclust.text.analyzer import Analyzer
from streamclust.text.classes import ClassModel
from streamclust.text.tokens import Tokenizer
from streamclust.text.vocabulary import Vocabulary
from tests.lab import made


@pytest.fixture
def model(run, vector_files, tmp_path):
    """A class for each of the four topics."""
    run("model", "build", vector_files["word2vec.bin"], "-o", tmp_path / "four.classes", "--classes", 4)
    return tmp_path / "four.classes"


@pytest.fixture
def reworded(tmp_path):
    """Training and test files on the same topics, with no word in common."""

    def half(name, part):
        rows = [Message(" ".join(made.vocabulary(n % 4)[part]), id=n, label=n % 4) for n in range(40)]
        return made.write(tmp_path / name, rows)

    return half("train.jsonl", slice(6)), half("test.jsonl", slice(6, 12))


def test_build_groups_near_words(ask, model):
    word, *others = made.vocabulary(1)
    entry = ask("model", "show", word.upper(), "--model", model)
    assert entry["neighbours"] == others
    assert (entry["class_size"], entry["dropped"], len(entry["nearby"])) == (12, False, 3)
    assert entry["weight"] < ask("model", "show", others[-1], "--model", model)["weight"]


def test_the_same_input_gives_the_same_file(run, model, vector_files, tmp_path):
    run("model", "build", vector_files["word2vec.bin"], "-o", tmp_path / "again", "--classes", 4)
    assert (tmp_path / "again").read_bytes() == model.read_bytes()


def test_a_failed_build_leaves_the_old_model(run, model, vector_files):
    before = model.read_bytes()
    with pytest.raises(UserError, match="48 terms cannot make 100 classes"):
        run("model", "build", vector_files["glove.txt"], "-o", model, "--classes", 100)
    assert model.read_bytes() == before


@pytest.mark.parametrize(
    ("words", "vectors", "reason"),
    [(["bank", "banks"], [[1, 0], [0, 1]], "two or more"), (["a", "b"], [[0, 0], [0, 0]], "the same vector")],
)
def test_vectors_that_cannot_be_grouped(words, vectors, reason):
    with pytest.raises(UserError, match=reason):
        Stems.of(words, np.array(vectors, np.float32))


def test_smoothing_drops_the_word_that_stands_out():
    classes, frequencies = np.zeros(10, np.int32), np.array([91] + [1] * 9, np.float32)
    # The mean is 10, so the deviations are 81 and nine of 9, and their mean is 16.2.
    assert smooth(classes, frequencies, 0.19).all()
    assert smooth(classes, frequencies, 0.21).tolist() == [False] + [True] * 9


def test_a_dropped_or_unknown_word_counts_as_itself(run, ask, vector_files, tmp_path):
    path = tmp_path / "smooth.classes"
    run("model", "build", vector_files["glove.txt"], "-o", path, "--classes", 4, "--smoothing", 0.5)
    commonest, *_, rare, rarer = made.vocabulary(0)
    assert ask("model", "show", commonest, "--model", path)["dropped"]
    counts = Bag.of([commonest, rare, rarer, "zebra"], Tokenizer()).by_class(
        Vocabulary([ClassModel.load(path)])
    )
    assert counts.indices[1] == counts.indices[2] and len(set(counts.indices)) == 3
    with pytest.raises(UserError, match="counts only as itself"):
        run("model", "show", "zebra", "--model", path)


def test_show_finds_any_form_in_the_bundled_models(ask):
    entry = ask("model", "show", "Сбербанком")
    assert (entry["model"], entry["stem"]) == ("ru", "сбербанк")
    assert "bank" in entry["neighbours"] + entry["nearby"]


def test_train_learns_the_users_jargon(run, ask, tmp_path):
    file = made.write(tmp_path / "posts.jsonl", made.messages(each=400))
    for name in ("one", "two"):
        run("model", "train", file, "-o", tmp_path / name, "--classes", 8, "--dimensions", 4)
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()
    for topic in range(4):
        entry = ask("model", "show", made.vocabulary(topic)[0], "--model", tmp_path / "one")
        assert entry["neighbours"] and set(entry["neighbours"]) <= set(made.vocabulary(topic))
        assert entry["weight"] == pytest.approx(np.log(48), abs=0.2)


def test_a_corpus_key_words_do_not_weigh_like_glue(run, ask, tmp_path):
    rows = [Message(f"the mortgage of the bank is in zvqkbank {n % 9}") for n in range(200)]
    run("model", "train", made.write(tmp_path / "posts.jsonl", rows), "-o", tmp_path / "m")
    glue, subject, jargon = (
        ask("model", "show", word, "--model", tmp_path / "m")["weight"]
        for word in ("of", "mortgage", "zvqkbank")
    )
    assert subject == ask("model", "show", "mortgage")["weight"] > glue + 3
    assert jargon > np.log(9) + 1


def test_train_needs_words_that_recur(run, tmp_path):
    with pytest.raises(UserError, match="too few words occur 3 times"):
        run("model", "train", made.write(tmp_path / "a.jsonl", [Message("one post")]), "-o", tmp_path / "m")


def test_classes_classify_what_words_cannot(ask, model, reworded):
    rows = ask("model", "classify", *reworded, "--model", model)
    assert rows == [
        {"nearness": name, "classes": 1, "words": 0.25} for name in ("shared_count", "tfidf_cosine")
    ]


def test_classify_needs_labels(run, labelled, tmp_path):
    with pytest.raises(UserError, match="the test file has no labels"):
        run("model", "classify", labelled, made.write(tmp_path / "a.jsonl", made.messages(), labelled=False))


def test_sweep_recommends_the_true_number_of_classes(ask, vector_files, reworded, tmp_path):
    options = ["--classes", "2,4,5,48,5000", "--smoothing", "0,0.1,50", "--plot", tmp_path / "sweep.svg"]
    found = ask("model", "sweep", vector_files["glove.txt"], *reworded, *options)
    assert [point["classes"] for point in found["by_classes"]] == [2, 4, 5, 48]
    assert (found["recommended"]["classes"], found["recommended"]["smoothing"]) == (4, 0)
    assert found["by_smoothing"][-1]["dropped"] > 0.9
    assert "smoothing" in (tmp_path / "sweep.svg").read_text()


def test_sweep_by_the_clustering_score(ask, run, vector_files, model, labelled):
    found = ask("model", "sweep", vector_files["word2vec.bin"], labelled, "--classes", 4, "--smoothing", 0.2)
    assert found["recommended"]["scores"]["b3"] == ask("evaluate", labelled, "--model", model)["story"]["b3"]


def test_one_lucky_point_is_no_peak():
    curve = [0.5, 0.5, 0.9, 0.5, 0.5, 0.8, 0.85, 0.8]
    assert peak([Point(2, 0, 0, {"score": score}) for score in curve]) == 6


def test_stories_survive_a_change_of_model(analyzer, model):
    old, new = made.messages()[:80], made.messages()[80:]
    engine = Engine(analyzer, Settings())
    engine.add(old)
    before, saved = engine.view().story_ids.tolist(), engine.changes()

    moved = Engine(Analyzer.load([str(model)]), Settings(), saved.fields)
    assert moved.view().story_ids.tolist() == before
    moved.add(new)
    assert set(moved.view().story_ids[80:]) <= set(before)

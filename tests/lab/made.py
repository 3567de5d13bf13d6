"""Made-up topics, as messages and as word vectors, with the answers known."""

import json
import random

import numpy as np

from streamclust.domain.message import Message


def vocabulary(topic, size=12):
    """Words that no bundled model knows and that the stemmer leaves alone."""
    chance = random.Random(f"topic {topic}")
    return [
        "".join(chance.choices("bdfgkmpvz", k=3)) + "o" + "".join(chance.choices("bkpvz", k=3))
        for _ in range(size)
    ]


def messages(topics=4, each=30, length=7, seed=0):
    chance = random.Random(seed)
    labels = [topic for _ in range(each) for topic in range(topics)]
    return [
        Message(" ".join(chance.sample(vocabulary(label), length)), id=str(n), label=f"topic {label}")
        for n, label in enumerate(labels)
    ]


def write(path, rows, *, labelled=True):
    names = ("id", "text", "label") if labelled else ("id", "text")
    lines = (json.dumps({name: getattr(row, name) for name in names}, ensure_ascii=False) for row in rows)
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def word_vectors(topics=4, dimensions=6):
    """Word n belongs to topic n % topics, and lies near that axis."""
    words = [word for group in zip(*map(vocabulary, range(topics)), strict=True) for word in group]
    vectors = np.zeros((len(words), dimensions), np.float32)
    vectors[:, :topics] = np.random.default_rng(0).normal(0, 0.001, (len(words), topics))
    vectors[np.arange(len(words)), np.arange(len(words)) % topics] += 1
    return words, vectors


def write_vectors(path, words, vectors):
    lines = (" ".join([word, *map(str, vector)]) for word, vector in zip(words, vectors, strict=True))
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def vector_files(folder):
    """The formats as gensim writes them."""
    from gensim.models import FastText, KeyedVectors
    from gensim.models.fasttext import save_facebook_model

    words, vectors = word_vectors()
    table = KeyedVectors(vectors.shape[1])
    table.add_vectors(words, vectors)
    table.allocate_vecattrs(["count"], [int])
    files = {name: folder / name for name in ("word2vec.bin", "word2vec.txt", "glove.txt", "fasttext.bin")}
    table.save_word2vec_format(files["word2vec.bin"], binary=True)
    table.save_word2vec_format(files["word2vec.txt"])
    table.save_word2vec_format(files["glove.txt"], write_header=False)
    texts = [[*message.text.split(), "ёжик"] for message in messages()]
    save_facebook_model(FastText(texts, vector_size=6, bucket=50, workers=1), str(files["fasttext.bin"]))
    return files


def model_folder(folder):
    from safetensors.numpy import save_file

    words, vectors = word_vectors()
    folder.mkdir(exist_ok=True)
    vocab = {word: row for row, word in enumerate(["[PAD]", "##ing", *words])}
    (folder / "tokenizer.json").write_text(json.dumps({"model": {"type": "WordPiece", "vocab": vocab}}))
    save_file({"embeddings": np.vstack([vectors[:2], vectors])}, folder / "model.safetensors")
    return folder

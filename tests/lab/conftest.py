import json

import pytest
from typer.testing import CliRunner

from streamclust.cli import app
from streamclust.config import Settings
from streamclust.lab.corpus import Corpus
from streamclust.text.analyzer import Analyzer
from tests.lab import made


@pytest.fixture(scope="session")
def analyzer():
    return Analyzer.load()


@pytest.fixture
def corpus_of(analyzer):
    return lambda messages: Corpus(messages, analyzer, Settings())


@pytest.fixture(scope="session")
def vector_files(tmp_path_factory):
    return made.vector_files(tmp_path_factory.mktemp("vectors"))


@pytest.fixture
def labelled(tmp_path):
    """Four topics of 30 messages."""
    return made.write(tmp_path / "labelled.jsonl", made.messages())


@pytest.fixture
def run():
    """Run a command and return its result. A `UserError` is raised."""

    def invoke(*arguments):
        result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    return invoke


@pytest.fixture
def ask(run):
    """Run a command and return its JSON."""
    return lambda *arguments: json.loads(run(*arguments, "--json").stdout)

"""Under a backlog, a child process analyses texts while this one clusters those before them.

A text's analysis depends on nothing but the text and the models, so the stories are the same without it.
A thread would not do: most of the work holds Python's lock.
"""

import os
import pickle
import select
import subprocess
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import takewhile
from operator import is_not
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from streamclust.domain.message import Message
from streamclust.engine.facts.rows import in_pieces
from streamclust.growing import Structs
from streamclust.system.children import python_command, send
from streamclust.text.analyzer import Analyzer

BACKLOG = 1000  # texts in one batch that show that more are waiting
WORTH_A_CHILD = 10_000  # texts in such batches, one after another
IDLE_SECONDS = 60  # after which the child ends, and gives its memory back
_MOST_PIECES = 200  # that wait to be asked for. Those of duplicates never are

Words = tuple[NDArray[np.int64], Structs, Structs]


class _Piece:
    """Some texts, and their words once either process has worked them out."""

    def __init__(self, texts: list[str], asked: Future[Words | None]) -> None:
        self.texts, self.asked = texts, asked
        self.places = dict(zip(map(id, texts), range(len(texts)), strict=True))
        self.words: Words | None = None


class TwoCoreAnalyzer(Analyzer):
    """If the child is not there, or ends, it does the work itself."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._pieces = deque[_Piece](maxlen=_MOST_PIECES)
        self._child: _Child | None = None
        self._backlog = 0

    def expect(self, messages: Sequence[Message]) -> None:
        """The engine will soon ask for these very texts, in this order."""
        self._backlog = self._backlog + len(messages) if len(messages) >= BACKLOG else 0
        if self._child and self._child.has_ended:
            self.close()
        if not self._child and self._backlog >= WORTH_A_CHILD and _cores() > 1:
            with suppress(OSError):  # a container may allow no more processes
                self._child = _Child((self.models, self.tone.model))
        if self._backlog and self._child and self._child.is_ready:
            texts = [message.text for message in messages]
            for piece in in_pieces(np.fromiter(map(len, texts), np.int64, len(texts))):
                self._pieces.append(_Piece(part := texts[piece], self._child.ask(part)))

    def expecting(self, batches: Iterable[list[Message]]) -> Iterator[list[Message]]:
        """The same batches, each expected while the one before it is taken."""
        held: list[list[Message]] = []
        try:
            for batch in batches:
                self.expect(batch)
                yield from held
                held = [batch]
            yield from held
        finally:
            self.close()

    def close(self) -> None:
        if self._child:
            self._child.close()
        self._child, self._backlog = None, 0
        self._pieces.clear()

    def words(self, texts: Sequence[str]) -> Words:
        parts, done = [], 0
        while done < len(texts) and (piece := self._piece_of(texts[done])):
            places = list(takewhile(partial(is_not, None), map(piece.places.get, map(id, texts[done:]))))
            parts.append(_taken(self._words_of(piece), np.array(places)))
            done += len(places)
        if done < len(texts) or not parts:
            parts.append(super().words(texts[done:]))
        return parts[0] if len(parts) == 1 else _joined(parts)

    def _piece_of(self, text: str) -> _Piece | None:
        """Those before it are done with."""
        found = next((piece for piece in self._pieces if id(text) in piece.places), None)
        while found and self._pieces[0] is not found:
            self._pieces.popleft()
        return found

    def _words_of(self, piece: _Piece) -> Words:
        # Where the child is the slower one, as with long texts, this one works from the other end.
        for last in reversed(self._pieces) if not piece.words else ():
            if piece.asked.done():
                break
            if not last.words and last.asked.cancel():
                last.words = self(last.texts)[:3]
        piece.words = piece.words or piece.asked.result() or self(piece.texts)[:3]
        return piece.words


class _Child:
    """A thread carries each question there and its answer back."""

    def __init__(self, models: object) -> None:
        # Its input closes when this process ends, however it does. Ctrl-C is for this process to handle.
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "pipesize": 1 << 20}
        self._process: Any = subprocess.Popen(python_command(__name__), process_group=0, **pipes)
        self._carrier = ThreadPoolExecutor(1, "second-core")
        self._started = self.ask(models)

    @property
    def is_ready(self) -> bool:
        return self._started.done()

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def ask(self, question: object) -> Future[Words | None]:
        return self._carrier.submit(self._answer, question)

    def close(self) -> None:
        self._process.kill()
        self._carrier.shutdown(cancel_futures=True)
        with suppress(OSError), self._process:
            pass

    def _answer(self, question: object) -> Words | None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            send(question, self._process.stdin)
            return pickle.load(self._process.stdout)
        return None


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _taken(whole: Words, places: NDArray[np.int64]) -> Words:
    offsets, words, shapes = whole
    if (np.diff(places) == 1).all():  # unless some were duplicates
        offsets = offsets[places[0] : places[-1] + 2]
        return offsets - offsets[0], words[offsets[0] : offsets[-1]], shapes[places[0] : places[-1] + 1]
    lengths = np.diff(offsets)[places]
    new = np.append(0, lengths.cumsum())
    return (
        new,
        words.take(np.repeat(offsets[places] - new[:-1], lengths) + np.arange(new[-1])),
        shapes[places],
    )


def _joined(parts: list[Words]) -> Words:
    offsets, *tables = zip(*parts, strict=True)
    # As bytes, since NumPy copies named fields one by one.
    words, shapes = (
        np.concatenate([one.view(np.uint8) for one in table]).view(table[0].dtype) for table in tables
    )
    return np.concatenate([[0], *map(np.diff, offsets)]).cumsum(), words, shapes


def _serve(questions: IO[bytes], answers: IO[bytes]) -> None:
    analyzer = Analyzer(*pickle.load(questions))
    send(analyzer.words(["Loads the compiled code"]), answers)
    while select.select([questions], [], [], IDLE_SECONDS)[0]:
        send(analyzer.words(pickle.load(questions)), answers)


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        _serve(sys.stdin.buffer, sys.stdout.buffer)
    os._exit(0)  # what is left unwritten has no reader

"""From the name of a published model to its file on this machine."""

import contextlib
import logging
import re
import sys
from pathlib import Path

from streamclust.errors import UserError
from streamclust.lab.vectors import tensors
from streamclust.system.optional_imports import extra

_VECTOR_FILE = re.compile(r"\.(?:bin|vec|txt|w2v)(?:\.(?:gz|bz2|xz))?$|\.gz$")
_NOT_VECTORS = re.compile(
    r"pytorch_model|training_args|openvino|vocab|merges|requirements|license|readme", re.I
)
_GENSIM_NAME = re.compile(r"(?:glove|word2vec|fasttext)-[a-z\d-]+")
_HUB_NAME = re.compile(r"([\w-][\w.-]*)/[\w-][\w.-]*")


def locate(source: str) -> Path:
    """A path wins over a name, and what looks like a mistyped path is never sent to a server."""
    if Path(source).exists():
        return Path(source)
    if source.startswith("gensim:") or _GENSIM_NAME.fullmatch(source):
        return _from_gensim(source.removeprefix("gensim:"))
    named = _HUB_NAME.fullmatch(source)
    if source.startswith("hf:") or (
        named and not Path(named[1]).exists() and not _VECTOR_FILE.search(source)
    ):
        return _from_hub(source.removeprefix("hf:"))
    raise UserError(f"there is no file {source}; give a file, hf:OWNER/MODEL or gensim:NAME")


def _from_gensim(name: str) -> Path:
    from gensim import downloader

    logging.getLogger(downloader.__name__).disabled = True  # it logs a traceback when offline
    try:
        if name not in (models := downloader.info()["models"]):
            raise ValueError(f"it has {', '.join(models)}")
        # Only the path is asked for: to load by name, gensim would run a script that it downloads.
        with contextlib.redirect_stdout(sys.stderr):
            return Path(downloader.load(name, return_path=True))
    except Exception as error:  # it raises plain Exception
        raise UserError(f"cannot get {name} from gensim's downloader: {error}") from None


def _from_hub(name: str) -> Path:
    hub = extra("huggingface_hub", "a model hub's name")
    parts = name.split("/", 2)
    repository = "/".join(parts[:2])
    try:
        files = parts[2:] or _choose(repository, hub.list_repo_files(repository))
        paths = [Path(hub.hf_hub_download(repository, file)) for file in files]
    except Exception as error:  # the hub's own errors, and those of whichever HTTP client it uses
        reason = str(error).strip().partition("\n")[0]
        raise UserError(f"cannot get {name} from the model hub: {reason}") from None
    return paths[0] if len(paths) == 1 else paths[0].parent


def _choose(repository: str, files: list[str]) -> list[str]:
    if set(tensors.FILES) <= set(files):
        return list(tensors.FILES)
    found = [file for file in files if _VECTOR_FILE.search(file) and not _NOT_VECTORS.search(file)]
    if len(found) != 1:
        raise ValueError(
            f"name a file of vectors as hf:{repository}/FILE; it has {', '.join(found or files)}"
        )
    return found

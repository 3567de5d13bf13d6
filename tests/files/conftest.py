import pytest

from streamclust.files import ordering
from streamclust.files.message_file import MessageFile


@pytest.fixture
def read(tmp_path):
    """Save the content, and give its messages, oldest first, and the notes on it."""

    def read(content, name="file", fields=None, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        file = MessageFile(path, fields, **options)
        batches = list(ordering.oldest_first(file.batches(), file.remarks))
        return [message for batch in batches for message in batch], file.remarks.notes()

    return read

"""Opening a sound or video file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av

from dasuite.features.frames import Unusable


@contextmanager
def open_media(path: Path) -> Iterator[av.container.InputContainer]:
    # Only local files: a playlist posing as a recording must not reach the network.
    options = {"protocol_whitelist": "file"}
    try:
        with av.open(f"file:{path}", container_options=options, metadata_errors="ignore") as media:
            yield media
    except av.FFmpegError as error:
        raise Unusable(f"cannot be decoded ({error.strerror})") from error

"""Writing a file so that a failure leaves the old one whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from automl.core.errors import FileError


@contextmanager
def _draft_beside(path: Path) -> Iterator[Path]:
    if path.is_dir():
        raise FileError(f"Cannot write {path}: it is a folder. Give a file name.")
    # The ending is kept, since writers choose the format by it.
    draft = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        draft.touch(exist_ok=False)
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` if the block succeeds."""
    final = Path(os.path.realpath(path))
    if final.exists() and not (final.is_file() or final.is_dir()):
        yield Path(path)  # a device or a pipe, such as /dev/null, must not be replaced
        return
    with _draft_beside(final) as draft:
        yield draft
        if final.exists():
            shutil.copymode(final, draft)
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(final)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Fail now, rather than after the work, if `path` could not be written."""
    with _draft_beside(Path(os.path.realpath(path))):
        pass

"""Output files that appear whole or not at all."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from .errors import InputError
from .streams import StrPath


@contextmanager
def atomic_output(path: StrPath, inputs: Iterable[StrPath] = (), option: str = "--output") -> Iterator[Path]:
    """Give a scratch path that replaces `path` if the block succeeds. `path` may not be one of `inputs`."""
    try:
        target = Path(path).resolve()
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: is not a regular file; give {option} a file name")
        if target.exists() and any(Path(source).exists() and target.samefile(source) for source in inputs):
            raise InputError(f"{path}: is an input, which is never overwritten; choose another {option}")
        # A rename is atomic only within one file system, so the scratch folder lies beside the target.
        with TemporaryDirectory(prefix=".ias-", dir=target.parent) as folder:
            scratch = Path(folder, Path(path).name)
            yield scratch
            if target.exists():
                shutil.copymode(target, scratch)  # A private file stays private.
            scratch.replace(target)
    except OSError as error:
        if error.errno is None:  # Not the disk's: transformers reports a missing model this way.
            raise
        raise InputError(f"{path}: cannot be written ({error.strerror}); choose another {option}") from error

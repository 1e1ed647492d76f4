"""Output files that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from .errors import InputError
from .streams import StrPath

_SCRATCH_SUFFIX, _LOCK = ".ias-partial", "lock"


@contextmanager
def atomic_output(path: StrPath, inputs: Iterable[StrPath] = (), option: str = "--output") -> Iterator[Path]:
    """Give a scratch path that replaces `path` if the block succeeds.

    Args:
        path: The output file.
        inputs: Files that `path` may not be.
        option: The command-line option that errors cite.
    """
    try:
        target = Path(path).resolve()
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: is not a regular file; give {option} a file name")
        if target.exists() and any(Path(source).exists() and target.samefile(source) for source in inputs):
            raise InputError(f"{path}: is an input, which is never overwritten; choose another {option}")
        # A rename is atomic only within one file system, so the scratch folder lies beside the target. Its name is
        # fixed, so that the next run removes what a killed one left.
        with locked_folder(target.with_name(f".{target.name}{_SCRATCH_SUFFIX}")) as folder:
            scratch = folder / "files" / Path(path).name
            shutil.rmtree(scratch.parent, ignore_errors=True)
            scratch.parent.mkdir()
            try:
                yield scratch
                if target.exists():
                    shutil.copymode(target, scratch)  # A private file stays private.
                scratch.replace(target)
            finally:
                shutil.rmtree(scratch.parent, ignore_errors=True)
    except OSError as error:
        if error.errno is None:  # Not the disk's: transformers reports a missing model this way.
            raise
        raise InputError(
            f"{path}: cannot be written ({error.strerror}); close any program that has it open, "
            f"free some space, or choose another {option}"
        ) from error


@contextmanager
def locked_folder(folder: Path) -> Iterator[Path]:
    """Hold a private folder, made if need be, against other processes. It is removed at the end if it is empty."""
    folder.mkdir(mode=0o700, exist_ok=True)
    # The name is predictable, so in a public folder someone else could have made it first.
    if folder.is_symlink() or (hasattr(os, "getuid") and _belongs_to_another_user(folder)):
        raise InputError(f"{folder}: is a link or belongs to another user; remove it")
    lock = FileLock(folder / _LOCK, timeout=0)
    try:
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"{folder}: another run is working here; wait for it, or stop it") from None
        try:
            yield folder
        finally:
            lock.release()
            with suppress(OSError):
                (folder / _LOCK).unlink(missing_ok=True)
    finally:
        with suppress(OSError):
            folder.rmdir()


def _belongs_to_another_user(folder: Path) -> bool:
    """Only a sticky parent, such as /tmp, counts: a network drive may give every file to one owner."""
    return folder.stat().st_uid != os.getuid() and bool(folder.parent.stat().st_mode & 0o1000)

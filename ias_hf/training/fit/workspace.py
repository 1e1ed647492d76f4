"""The output folder while a run is unfinished: a lock, and a hidden folder with the checkpoint."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from safetensors import SafetensorError

from ...data import InputError, Journal
from ...data.errors import reading
from .publishing import MODEL_FILES, publish, refuse_to_replace_users_files

SCRATCH_NAME = ".ias-training"
_START_AGAIN = "pass --overwrite to start again, or choose another --output-dir"


class Workspace:
    """Keeps an unfinished run's work, and moves the finished model into place.

    Args:
        output_dir: Where the model goes. It may hold the user's own files, which are never touched.
        overwrite: Whether to replace a finished model, or an unfinished run with other data or options.
    """

    def __init__(self, output_dir: Path, overwrite: bool) -> None:
        self.output_dir = output_dir
        self.scratch = output_dir / SCRATCH_NAME
        self._teacher_file = self.scratch / "teacher.jsonl"
        self._checkpoint = self.scratch / "checkpoint.pt"
        self._partial_checkpoint = self.scratch / "checkpoint.partial"
        self._staging = self.scratch / "model"
        self._lock_file = self.scratch / "lock"
        self._overwrite = overwrite
        self._identity: dict[str, Any] = {}

    @property
    def is_unfinished(self) -> bool:
        """Whether the folder holds work that a run could go on from."""
        return self._checkpoint.exists() or self._teacher_file.exists()

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Lock the folder for one run. A run that ends having saved nothing leaves no trace."""
        is_new = not self.output_dir.exists()
        with self.writing():
            is_taken = not is_new and any(not path.name.startswith(".") for path in self.output_dir.iterdir())
            if is_taken and not (self._overwrite or self.is_unfinished):
                raise InputError(f"{self.output_dir}: holds a finished model or other files; {_START_AGAIN}")
            refuse_to_replace_users_files(self.output_dir, MODEL_FILES)  # now, and not after ten minutes
            self.scratch.mkdir(parents=True, exist_ok=True)
            try:
                lock = FileLock(self._lock_file).acquire(timeout=0)
            except Timeout:
                raise InputError(f"{self.output_dir}: another run is training here; wait for it or stop it") from None
        try:
            with lock:
                yield
        finally:
            shutil.rmtree(self._staging, ignore_errors=True)
            with suppress(OSError):  # a folder that still holds anything stays
                self._partial_checkpoint.unlink(missing_ok=True)
                if not self.is_unfinished:
                    self._lock_file.unlink(missing_ok=True)
                    self.scratch.rmdir()
                    if is_new:
                        self.output_dir.rmdir()

    def resume(self, identity: dict[str, Any]) -> dict[str, Any] | None:
        """Load the last state that this run saved, if there is one.

        Args:
            identity: All that must be the same as when the state was saved, under names that suit an error message.
        """
        self._identity = identity
        if not self._checkpoint.exists():
            return None
        try:
            with reading(self._checkpoint, _START_AGAIN):
                saved = torch.load(self._checkpoint, map_location="cpu", weights_only=True)
                changed = [name for name, value in identity.items() if saved["identity"].get(name) != value]
            if changed:
                raise InputError(
                    f"{self.output_dir}: holds an unfinished run, and {changed[0]} has changed since; "
                    f"change it back to resume, {_START_AGAIN}"
                )
        except InputError:
            if self._overwrite:
                return None
            raise
        return saved["state"]

    def teacher_journal(self, job: Any) -> Journal:
        """The teacher's summaries so far. `job` is a JSON value that changes with the texts or the teacher."""
        journal = Journal(self._teacher_file, job)
        if journal.is_stale and not self._overwrite:
            raise InputError(
                f"{self.output_dir}: holds a teacher's unfinished work, and the texts or --teacher have changed "
                f"since; change them back to resume, {_START_AGAIN}"
            )
        return journal

    def save(self, state: dict[str, Any]) -> None:
        """Replace the checkpoint in one rename, so that a kill leaves the old one or the new."""
        with self.writing():
            with self._partial_checkpoint.open("wb") as file:
                try:
                    torch.save({"identity": self._identity, "state": state}, file)
                except RuntimeError as error:  # closing the broken archive fails too, and hides Ctrl-C or a full disk
                    raise (error.__context__ or error) from None
                file.flush()
                os.fsync(file.fileno())
            self._partial_checkpoint.replace(self._checkpoint)

    @contextmanager
    def publishing(self) -> Iterator[Path]:
        """Give a folder to fill, and move its files into place. Until all are there, the run can be resumed."""
        with self.writing():
            shutil.rmtree(self._staging, ignore_errors=True)
            self._staging.mkdir()
            yield self._staging
            publish(self._staging, self.output_dir)
            self._checkpoint.unlink()
            self._teacher_file.unlink(missing_ok=True)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Report a full disk or a locked file as an `InputError`."""
        try:
            yield
        except (OSError, SafetensorError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(
                f"{self.output_dir}: cannot be written ({cause}); fix that or choose another --output-dir"
            ) from error

"""The output folder: a hidden checkpoint while a run is unfinished, and the model once it is finished."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from safetensors import SafetensorError

from ...data import InputError
from ...data.errors import reading

_START_AGAIN = "pass --overwrite to start again, or choose another --output-dir"


class Workspace:
    """A run is unfinished exactly while its checkpoint exists. The checkpoint holds no row of the data."""

    def __init__(self, output_dir: Path, overwrite: bool) -> None:
        self.output_dir = output_dir
        self.scratch = output_dir / ".training"
        self._checkpoint = self.scratch / "checkpoint.pt"
        self._overwrite = overwrite
        self._identity: dict[str, Any] = {}

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Refuse a folder that holds other files or another run, and leave no trace of a run that saved nothing."""
        is_new = not self.output_dir.exists()
        with self._writing():
            is_taken = not is_new and any(not path.name.startswith(".") for path in self.output_dir.iterdir())
            if is_taken and not (self._overwrite or self._checkpoint.exists()):
                raise InputError(f"{self.output_dir}: holds a finished model or other files; {_START_AGAIN}")
            self.scratch.mkdir(parents=True, exist_ok=True)
            try:
                lock = FileLock(self.scratch / "lock").acquire(timeout=0)
            except Timeout:
                raise InputError(f"{self.output_dir}: another run is training here; wait for it or stop it") from None
        try:
            with lock:
                yield
        finally:
            if not self._checkpoint.exists():
                shutil.rmtree(self.scratch, ignore_errors=True)
                if is_new:
                    with suppress(OSError):  # unless the model is in it
                        self.output_dir.rmdir()

    def resume(self, identity: dict[str, Any]) -> dict[str, Any] | None:
        """The last state saved by a run of this identity, if any. Its keys name what the user could have changed."""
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

    def save(self, state: dict[str, Any]) -> None:
        """Replace the checkpoint in one rename, so that a kill leaves the old one or the new."""
        partial = self._checkpoint.with_suffix(".partial")
        with self._writing():
            with partial.open("wb") as file:
                try:
                    torch.save({"identity": self._identity, "state": state}, file)
                except RuntimeError as error:  # closing the broken archive fails too, and hides Ctrl-C or a full disk
                    raise (error.__context__ or error) from None
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self._checkpoint)

    @contextmanager
    def publishing(self) -> Iterator[Path]:
        """Give a folder to fill, and move its files into place. Until all are there, the run can be resumed."""
        staging = self.scratch / "model"
        with self._writing():
            shutil.rmtree(staging, ignore_errors=True)
            staging.mkdir()
            yield staging
            # Nothing loads without config.json, so a mix of an old and a new model never does.
            (self.output_dir / "config.json").unlink(missing_ok=True)
            for path in sorted(staging.iterdir(), key=lambda path: path.name == "config.json"):
                path.replace(self.output_dir / path.name)
            self._checkpoint.unlink()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, SafetensorError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(
                f"{self.output_dir}: cannot be written ({cause}); fix that or choose another --output-dir"
            ) from error

"""The finished part of a long job, kept on disk so that the job can go on after any interruption."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

JOURNAL_SUFFIX = ".ias-unfinished"


class Journal:
    """A file of results, in the order of their inputs. It is first written by `append`.

    Its first line identifies the job, and each further line holds one batch. A line that a kill or a full disk cut
    short is dropped. Only one process may use it at a time: see `locked_folder`.

    Args:
        path: The file.
        job: Whatever decides the results, such as digests of the input and the model, and the options. Any value
            that JSON can hold.

    Attributes:
        count: The number of results that the file holds for this job.
        is_stale: Whether the file holds another job's results, which the first `append` replaces.
    """

    def __init__(self, path: Path, job: Any) -> None:
        self.path, self.count, self.is_stale = path, 0, False
        self._heading = hashlib.sha256(json.dumps(job, sort_keys=True).encode()).hexdigest().encode() + b"\n"
        self._size = 0  # of the whole lines, in bytes
        for end, batch in self._batches():
            self._size, self.count = end, self.count + len(batch)

    def results(self) -> Iterator[Any]:
        """The saved results, read as they are drawn. Draw them all before the first `append`."""
        return (result for _, batch in self._batches() for result in batch)

    def append(self, results: Sequence[Any]) -> None:
        """Save a batch of JSON values after the earlier ones, so that it outlasts even a power cut."""
        line = (b"" if self._size else self._heading) + json.dumps(results).encode() + b"\n"
        with self.path.open("ab") as file:
            file.truncate(self._size)
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
        self._size += len(line)
        self.count += len(results)
        self.is_stale = False

    def remove(self) -> None:
        """Delete the file, once its results are safe elsewhere."""
        self.path.unlink(missing_ok=True)
        self.count = self._size = 0

    def _batches(self) -> Iterator[tuple[int, list[Any]]]:
        """Each whole batch, after the offset at which it ends."""
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            heading = file.readline()
            if heading != self._heading:
                self.is_stale = heading.endswith(b"\n")
                return
            for line in file:
                try:
                    batch = json.loads(line)
                except ValueError:
                    return
                if not line.endswith(b"\n"):
                    return
                yield file.tell(), batch

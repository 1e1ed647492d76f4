"""The rows of a sheet. `reader_process.py` does the reading, in a process of its own."""

import pickle
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from ..cells import Row
from ..errors import InputError
from ..streams import MAX_CHARACTERS, open_seekable

MAX_MEMORY_BYTES = 2**31


def read_sheet(path: Path, sheet: str | None) -> tuple[list[str], list[Row]]:
    """The names of the sheets, visible ones first, and the filled rows of one of them.

    Args:
        path: A `.xlsx`, `.xlsm`, `.xlsb`, `.xls` or `.ods` file.
        sheet: Its name. The default is the first visible one.
    """
    program = Path(__file__).with_name("reader_process.py")
    # -P keeps this folder's modules from hiding the standard library's.
    command = [sys.executable, "-P", str(program), str(MAX_MEMORY_BYTES), str(MAX_CHARACTERS), *filter(None, [sheet])]
    pipe = subprocess.PIPE
    with (
        open_seekable(path) as stream,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as child,
    ):
        assert child.stdin and child.stdout
        with suppress(BrokenPipeError), child.stdin:
            shutil.copyfileobj(stream, child.stdin)
        sheets, rows = [], []
        for kind, content in _messages(child.stdout):
            if kind == "error":
                raise InputError(f"{path}: {content}")
            if kind == "sheets":
                sheets = content
            else:
                rows += [Row(*row) for row in content]
    if child.returncode:
        raise InputError(
            f"{path}: is damaged, or needs over {MAX_MEMORY_BYTES // 2**30} GiB of memory to read; "
            "delete stray cells far from the table, or save it as .csv"
        )
    return sheets, rows


def _messages(stream: IO[bytes]) -> Iterator[tuple[str, Any]]:
    with suppress(EOFError, pickle.UnpicklingError):  # The exit status tells a full answer from a broken one.
        while True:
            yield pickle.load(stream)

"""Keep freed memory for the next training step."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4  # from <malloc.h>
_WHILE_TRAINING = {_MMAP_MAX: 0, _TRIM_THRESHOLD: 2**31 - 1}
# Where glibc's own adjustment, which any setting switches off, would have ended up.
_AFTERWARDS = {_MMAP_MAX: 65_536, _MMAP_THRESHOLD: 32 << 20, _TRIM_THRESHOLD: 64 << 20}


@contextmanager
def reusing_freed_memory() -> Iterator[None]:
    """glibc returns each large tensor to the system, which must then zero fresh pages for the next one."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    for setting in _WHILE_TRAINING.items():
        libc.mallopt(*setting)
    try:
        yield
    finally:
        for setting in _AFTERWARDS.items():
            libc.mallopt(*setting)
        libc.malloc_trim(0)

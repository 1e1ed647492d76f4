"""The one error that a user's file can cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A problem that the user can fix. The message is one line: the file, the cause and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(" ".join(message.splitlines()))


class MissingColumnError(InputError):
    """A table has no column for a role, which is "text", "summary" or "prediction"."""

    def __init__(self, message: str, role: str = "text") -> None:
        super().__init__(message)
        self.role = role


@contextmanager
def reading(name: object, remedy: str = "check that the file is whole and that its extension fits") -> Iterator[None]:
    """Report whatever a decompressor or parser raises, which is nearly any exception, as an `InputError`."""
    try:
        yield
    except (InputError, MemoryError, ImportError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise InputError(f"{name}: {error.strerror}") from error
        raise InputError(f"{name}: cannot be read ({str(error)[:300]}); {remedy}") from error

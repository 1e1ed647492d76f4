"""What a command tells its user, on standard error."""

import sys

from tqdm import tqdm

from ..data.escaping import escape_controls


def say(message: str) -> None:
    """Print one line, above any progress bar. It may quote a user's file, so it cannot steer the terminal."""
    tqdm.write(escape_controls(" ".join(message.splitlines())), file=sys.stderr)

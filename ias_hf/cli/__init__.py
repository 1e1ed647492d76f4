"""The `ias` command. Each subcommand is a module here with `add_arguments(parser)` and `run(options)`."""

import argparse
import importlib
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from typing import NoReturn

import torch
from transformers.utils import logging as transformers_logging

from .messages import say
from .options import add_machine_options

COMMANDS = {
    "summarize": "Summarize documents, folders, standard input or a column of a table.",
    "train": "Train or fine-tune a model on a table of texts and their summaries.",
    "evaluate": "Score models or saved summaries against references, beside a lead baseline.",
}
_SIGNALLED = 128  # Shells add this to the number of the signal that ended a process.


class _Stopped(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.number = number


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say(f"{self.prog}: {message} (see {self.prog} --help)")
        self.exit(2)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A `ValueError` or `OSError` becomes one line on standard error."""
    options = _parse(sys.argv[1:] if arguments is None else list(arguments))
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows would otherwise give a pipe its legacy code page.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    if options.threads:
        torch.set_num_threads(options.threads)
        os.environ["RAYON_NUM_THREADS"] = str(options.threads)  # The tokenizer's own pool.
    try:
        with _stopping_on_signals():
            options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        _discard_output()
        return _SIGNALLED + 13  # SIGPIPE
    except KeyboardInterrupt as error:
        _report(options.command, "interrupted", error)
        return _SIGNALLED + (error.number if isinstance(error, _Stopped) else signal.SIGINT)
    except (MemoryError, torch.OutOfMemoryError) as error:
        _report(options.command, "out of memory; try a smaller --batch-size", error)
        return 1
    except (ValueError, OSError) as error:
        _report(options.command, str(error), error)
        try:
            sys.stdout.flush()
        except OSError:  # It is standard output that is full.
            _discard_output()
        return 1
    return 0


def _report(command: str, cause: str, error: BaseException) -> None:
    """An error's notes say where unfinished work lies."""
    say(". ".join([f"ias {command}: {cause}", *getattr(error, "__notes__", ())]))


def _discard_output() -> None:
    """Python flushes standard output once more as it exits, which would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def _stopping_on_signals() -> Iterator[None]:
    """Let a shutdown or a closed terminal tidy up as Ctrl-C does. A signal that `nohup` ignores stays ignored."""

    def stop(number: int, frame: object) -> NoReturn:
        raise _Stopped(number)

    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    is_main_thread = threading.current_thread() is threading.main_thread()
    numbers = [number for number in numbers if is_main_thread and signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = _Parser(prog="ias", description="A small, fast summarizer that shows where its summaries come from.")
    parser.add_argument("--version", action="version", version=f"ias {version('ias_hf')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, description in COMMANDS.items():
        command = commands.add_parser(name, help=description, description=description)
        if arguments[:1] == [name]:  # So that summarizing never waits for the libraries that training needs.
            module = importlib.import_module(f".{name}", __name__)
            module.add_arguments(command)
            add_machine_options(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(arguments or ["--help"])

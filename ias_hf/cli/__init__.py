"""The `ias` command. Each subcommand is a module here with `add_arguments(parser)` and `run(options)`."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import NoReturn

import torch
from transformers.utils import logging as transformers_logging

from .options import add_machine_options

COMMANDS = {
    "summarize": "Summarize text files, folders, standard input or a column of a table.",
    "train": "Train or fine-tune a model on a table of texts and their summaries.",
    "evaluate": "Score models or saved summaries against references, beside a lead baseline.",
}
# What shells report for a process that Ctrl-C or a closed pipe ended.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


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
        options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits.
        return _PIPE_CLOSED
    except KeyboardInterrupt:
        print(f"ias {options.command}: interrupted", file=sys.stderr)
        return _INTERRUPTED
    except (MemoryError, torch.OutOfMemoryError):
        print(f"ias {options.command}: out of memory; try a smaller --batch-size", file=sys.stderr)
        return 1
    except (ValueError, OSError) as error:
        print(f"ias {options.command}:", *str(error).splitlines(), file=sys.stderr)
        return 1
    return 0


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = _Parser(prog="ias", description="A small, fast summarizer that shows where each word came from.")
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

"""Summarizing many texts so that no interruption loses more than one batch."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self

from tqdm import tqdm

from .. import kernels
from ..data import Document, InputError, Journal
from ..data.batches import in_batches
from ..data.journal import JOURNAL_SUFFIX
from ..data.outputs import locked_folder
from ..data.streams import STANDARD_STREAM
from ..fingerprints import model_fingerprint, text_digest
from ..pipeline.summarization import SummarizationPipeline
from .messages import say
from .summarizing import Result, load_summarizer, pipeline_options, summarize_batch

# Texts in a batch: a few seconds of a CPU's work. They are fixed, not timed, so that a job that goes on after a break
# makes the same batches as an unbroken one.
_SENTENCE_BATCH, _REWRITING_BATCH, _TRANSFORMER_BATCH, _GPU_FACTOR = 1024, 256, 32, 4
_CHARACTERS_PER_TEXT = 4000
# Under this many characters, about 25 articles, loading the compiled kernels takes longer than they save.
_SMALL_JOB = 100_000


class Inputs(NamedTuple):
    """The texts of a job."""

    items: Iterable[Any]
    total: int
    read: Callable[[Any], Document | InputError]  # An item's text. Items that are done already are not read.
    name_of: Callable[[int], str]  # What an error calls the item at an index.
    sources: Sequence[str]  # The files or the dataset, which find the job again when it has no output file
    fingerprint: Callable[[], Any] | None  # What changes when the texts do. None if they cannot be read again.
    notes: Sequence[str] = ()  # Said once the job is under way, so that an earlier error stands alone.
    most_per_batch: int = sys.maxsize


class Job:
    """One model's summaries of some texts. Keep the `with` block open until they are safely written.

    Finished batches are saved beside the output file, or in the user's cache if there is none, and removed when the
    block succeeds.

    Args:
        model: A `--model`.
        options: The command's.
        inputs: The texts.
        output: The `--output`.
        with_sentences: Whether results should list their sentences, where the model chooses sentences.
    """

    def __init__(
        self,
        model: str,
        options: argparse.Namespace,
        inputs: Inputs,
        output: str = STANDARD_STREAM,
        with_sentences: bool = False,
    ) -> None:
        self._model, self._options, self._inputs = model, options, inputs
        self._output, self._with_sentences = output, with_sentences
        self._notes = list(inputs.notes)
        self._journal: Journal | None = None
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with self._resources:
            if self._journal is None:
                return
            if error is None or isinstance(error, BrokenPipeError):  # `| head` has all that it wants.
                self._journal.remove()
            elif self._journal.count:
                error.add_note(f"{self._describe_saved(self._journal)}; the same command goes on from there")

    @cached_property
    def summarizer(self) -> SummarizationPipeline:
        """Loaded on first use."""
        return load_summarizer(self._model, self._options)

    def results(self) -> Iterator[Result]:
        """One for each input. The model loads when the first is drawn, so checks of the output can come first."""
        options = pipeline_options(self._options)
        rewrites = self.summarizer.rewrites(**options)
        if self._with_sentences and not rewrites:
            options["return_sources"] = True
        self._journal = self._open_journal(options)
        done = self._journal.count if self._journal else 0
        if self._journal and done:
            yield from self._journal.results()

        total, size = self._inputs.total, self._batch_size(rewrites)
        documents = map(self._inputs.read, islice(self._inputs.items, done, None))
        most_texts, progress = min(size, self._inputs.most_per_batch), None
        for batch in in_batches(documents, most_texts, size * _CHARACTERS_PER_TEXT, _length):
            if len(batch) == total and sum(map(_length, batch)) < _SMALL_JOB:
                kernels.disable()
                self._resources.callback(kernels.enable)
            names = [self._inputs.name_of(done + at) for at in range(len(batch))]
            results = summarize_batch(self.summarizer, batch, names, options)
            self._save(results)
            self._say_notes()
            done += len(batch)
            if progress is None:  # The first batch includes warming up, so the estimate starts after it.
                progress = self._resources.enter_context(_progress_bar(done, total))
            else:
                progress.update(len(batch))
            yield from results
        self._say_notes()
        if progress is not None:
            progress.close()

    def _batch_size(self, rewrites: bool) -> int:
        model = self.summarizer.model
        size = _TRANSFORMER_BATCH if model.config.model_type != "ias" else _REWRITING_BATCH
        size = (size if rewrites else _SENTENCE_BATCH) * (1 if model.device.type == "cpu" else _GPU_FACTOR)
        return max(size, self._options.batch_size or 0)

    def _open_journal(self, options: dict[str, Any]) -> Journal | None:
        piped = self._output == STANDARD_STREAM
        if self._inputs.fingerprint is None or (piped and self._inputs.total < 2):
            return None
        try:
            folder = self._resources.enter_context(locked_folder(self._journal_folder()))
        except (OSError, InputError) as error:
            if not piped:
                raise
            self._notes.append(f"This run cannot go on after an interruption ({error})")
            return None
        job = {
            "inputs": self._inputs.fingerprint(),
            "model": model_fingerprint(self._model),
            # The remedy for running out of memory must not cost the work done.
            "options": {name: value for name, value in options.items() if name != "batch_size"},
            "version": version("ias_hf"),
        }
        journal = Journal(folder / "summaries.jsonl", job)
        if journal.is_stale:
            self._notes.append(
                f"Starting afresh: the input, model or options differ from those of the work in {folder}"
            )
        elif journal.count:
            self._say_notes()
            say(f"Going on: {self._describe_saved(journal)}")
        return journal

    def _journal_folder(self) -> Path:
        if self._output != STANDARD_STREAM:
            output = Path(self._output).resolve()
            return output.with_name(output.name + JOURNAL_SUFFIX)
        cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "ias_hf")  # noqa: PTH111
        cache.mkdir(parents=True, exist_ok=True)
        return cache / f"{text_digest([self._options.command, *self._inputs.sources])[:16]}{JOURNAL_SUFFIX}"

    def _save(self, results: list[Result]) -> None:
        if self._journal is None:
            return
        is_whole_job = len(results) == self._inputs.total
        if is_whole_job and self._output == STANDARD_STREAM:
            return
        if not self._journal.count and not is_whole_job:  # Said now, since a kill leaves no time for it.
            self._notes.append(f"Until the end, finished summaries are kept in {self._journal.path.parent}")
        self._journal.append(results)

    def _say_notes(self) -> None:
        while self._notes:
            say(self._notes.pop(0))

    def _describe_saved(self, journal: Journal) -> str:
        return f"{journal.count:,} of {self._inputs.total:,} summaries are kept in {journal.path.parent}"


def _progress_bar(done: int, total: int) -> tqdm:
    interval = 0.2 if sys.stderr.isatty() else 30  # A log needs few lines.
    settings = {"unit": "text", "mininterval": interval, "miniters": 1, "smoothing": 0}
    return tqdm(total=total, initial=done, disable=done == total, **settings)


def _length(document: Document | InputError) -> int:
    return 0 if isinstance(document, InputError) else len(document.text)

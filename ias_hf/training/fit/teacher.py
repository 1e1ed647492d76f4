"""Let a larger model write the summaries of a table that has only texts."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from transformers import pipeline

from ...data import InputError, Journal, Pair
from ...data.errors import reading
from ...fingerprints import model_fingerprint, text_digest
from ...pipeline.summarization import SummarizationPipeline
from ...registration import model_source
from . import clock
from .splits import Splits, require_enough_texts
from .workspace import Workspace

# What a kill can lose. The size is fixed, so that a resumed run makes the same batches as an unbroken one.
_CPU_BATCH, _GPU_BATCH = 8, 64
_SECONDS_BETWEEN_LINES = 30


@dataclass(frozen=True)
class Teacher:
    """The model that wrote a run's summaries, and how fast it wrote them."""

    source: str
    texts_per_second: float


def label_splits(
    splits: Splits, name: str, device: torch.device, workspace: Workspace, say: Callable[[str], object]
) -> tuple[Splits, Teacher]:
    """Give every text the teacher's summary. Each batch is saved at once, and a later call goes on from there.

    Args:
        splits: The texts. Their references are replaced.
        name: The folder or Hub name of a summarization model, which writes with its own search settings.
        device: Where it runs.
        workspace: Keeps the summaries until the run is finished.
        say: Called with each line of progress.
    """
    source = model_source(name)
    with reading(source, "give --teacher the folder or Hub name of a summarization model"):
        summarizer = pipeline("summarization", model=source, device=device, trust_remote_code=False)
    texts = list(dict.fromkeys(pair.text for pairs in splits for pair in pairs))
    journal = workspace.teacher_journal([text_digest(texts), model_fingerprint(source)])
    say(
        f"{name} has {len(texts) - journal.count:,} of {len(texts):,} summaries left to write, outside the budget. "
        f"They are kept in {workspace.scratch} until the run ends."
    )
    results = list(journal.results())
    results += _write_the_rest(summarizer, texts, journal, workspace, say)
    summaries = {text: summary for text, (summary, _) in zip(texts, results, strict=True) if summary.strip()}
    if len(summaries) < len(texts):
        say(f"Left out {len(texts) - len(summaries):,} texts that got a blank summary.")

    def labelled(pairs: Sequence[Pair]) -> list[Pair]:
        return [pair._replace(references=[summaries[pair.text]]) for pair in pairs if pair.text in summaries]

    require_enough_texts(len(summaries), name)
    if not all(splits := Splits(*map(labelled, splits))):
        raise InputError(f"{name}: wrote only blank summaries of the held-out texts; choose another --teacher")
    return splits, Teacher(source, len(texts) / max(sum(seconds for _, seconds in results), 1e-9))


def _write_the_rest(
    summarizer: SummarizationPipeline,
    texts: list[str],
    journal: Journal,
    workspace: Workspace,
    say: Callable[[str], object],
) -> list[tuple[str, float]]:
    """The summary of each text that the journal lacks, with the seconds that it took."""
    size = _CPU_BATCH if summarizer.device.type == "cpu" else _GPU_BATCH
    results: list[tuple[str, float]] = []
    first_started, said_at = time.monotonic(), -float("inf")
    for start in range(journal.count, len(texts), size):
        batch, started = texts[start : start + size], clock.now()
        summaries = [result["summary_text"] for result in summarizer(batch, num_return_sequences=1)]
        seconds = (clock.now() - started) / len(batch)
        results += [(summary, seconds) for summary in summaries]
        with workspace.writing():
            journal.append(results[-len(batch) :])
        if (now := time.monotonic()) - said_at > _SECONDS_BETWEEN_LINES:
            left, said_at = (now - first_started) / len(results) * (len(texts) - journal.count), now
            say(f"The teacher has written {journal.count:,} of {len(texts):,}; {clock.minutes_and_seconds(left)} left.")
    return results

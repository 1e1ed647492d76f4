"""Running a model for a command: its options, loading it late, and progress on standard error."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm
from transformers import pipeline

from .. import kernels
from ..data.errors import InputError, reading
from ..pipeline.summarization import SummarizationPipeline
from ..registration import DEFAULT_MODEL, model_source
from .options import positive_integer

BUNDLED_NAME = Path(DEFAULT_MODEL).name
MODEL_HELP = f"a folder or a Hub name (default: {BUNDLED_NAME}, the bundled news model)"

# Under this many characters, about 25 articles, loading the compiled kernels takes longer than they save.
_SMALL_JOB = 100_000
_PIPELINE_OPTIONS = {
    "max_length": "max_new_tokens",
    "min_length": "min_new_tokens",
    "beams": "num_beams",
    "passes": "num_iterations",
    "truncate": "max_source_length",
    "batch_size": "batch_size",
}


def add_search_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("summaries (the defaults are the model's)")
    for name, purpose in {
        "--max-length": "the most tokens in a summary; a token is about three quarters of a word",
        "--min-length": "the fewest tokens in a summary",
        "--beams": "the width of the search; 1 is greedy and fastest",
        "--passes": "how often an IAS model reads and writes",
        "--truncate": "read only the first N tokens of each text (default: all of it)",
        "--batch-size": "the most texts in a batch; lower it if memory runs out",
    }.items():
        group.add_argument(name, type=positive_integer, metavar="N", help=purpose)


def search_options(options: argparse.Namespace) -> dict[str, Any]:
    """What `add_search_options` collected, under the pipeline's names."""
    return {name: value for option, name in _PIPELINE_OPTIONS.items() if (value := getattr(options, option))}


@contextmanager
def loaded(model: str, options: argparse.Namespace, characters: float) -> Iterator[SummarizationPipeline]:
    """The pipeline of a model, set up for a job of that size."""
    if options.min_length and options.max_length and options.min_length > options.max_length:
        raise InputError(f"--min-length {options.min_length} is over --max-length {options.max_length}")
    model = model_source(model)
    with reading(model, "give --model the folder of a finished model, or the Hub name of a summarization model"):
        summarizer = pipeline("summarization", model=model, device=options.device, trust_remote_code=False)
    if options.passes and not hasattr(summarizer.model.config, "num_iterations"):
        raise InputError(f"{model}: is not an IAS model, so --passes does not apply")
    if characters < _SMALL_JOB:
        kernels.disable()
    try:
        yield summarizer
    finally:
        kernels.enable()


def summaries_of(
    texts: Iterable[str], count: int, characters: float, model: str, options: argparse.Namespace
) -> Iterator[str]:
    """The model loads when the first summary is drawn, so every check of inputs and outputs comes before it."""
    with loaded(model, options, characters) as summarizer:
        results = summarizer(iter(texts), **search_options(options))
        interval = 0.2 if sys.stderr.isatty() else 30  # A log needs few lines.
        for [result, *_] in tqdm(results, total=count, unit="text", delay=2, mininterval=interval, disable=count < 2):
            yield result["summary_text"]

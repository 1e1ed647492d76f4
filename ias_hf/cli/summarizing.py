"""The model of a command: its options, loading it, and summarizing one batch."""

import argparse
import math
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from transformers import pipeline

from ..data import Document
from ..data.errors import InputError, reading
from ..generation.mixin import MOST_SEQUENCES
from ..model.configuration_ias import MOST_ITERATIONS
from ..pipeline.summarization import SummarizationPipeline
from ..registration import DEFAULT_MODEL, model_source
from .options import positive_integer

BUNDLED_NAME = Path(DEFAULT_MODEL).name
MODEL_HELP = f"a folder or a Hub name (default: {BUNDLED_NAME}, the bundled news model)"

_PIPELINE_OPTIONS = {
    "rewrite": "rewrite",
    "words": "max_words",
    "sentences": "num_sentences",
    "ratio": "ratio",
    "max_length": "max_new_tokens",
    "min_length": "min_new_tokens",
    "beams": "num_beams",
    "passes": "num_iterations",
    "truncate": "max_source_length",
    "batch_size": "batch_size",
}
_REFUSAL = re.compile(r"Text (\d+) (.*)")  # How the pipeline refuses one text of a list.


class Sentence(TypedDict):
    """A sentence of a summary, with its offsets in the document's text and, in a PDF, the page where it starts."""

    text: str
    start: int
    end: int
    page: NotRequired[int]


class Result(TypedDict):
    """What became of one document. A rewritten summary has no `sentences`, and a failure has an `error`."""

    summary: str
    sentences: NotRequired[list[Sentence]]
    error: NotRequired[str]


def add_summary_options(parser: argparse.ArgumentParser) -> None:
    """The options that `pipeline_options` collects."""
    group = parser.add_argument_group("summaries (the defaults are the model's)")
    group.add_argument("--rewrite", action="store_true", help="write word by word, instead of choosing whole sentences")
    length = group.add_mutually_exclusive_group()
    length.add_argument("--words", type=positive_integer, metavar="N", help="the most words in a summary")
    length.add_argument("--sentences", type=positive_integer, metavar="N", help="the number of sentences")
    length.add_argument("--ratio", type=_share, metavar="R", help="a share of each text's words, such as 0.1")
    # An IAS model's limits on beams and passes hold here for any model, before it loads.
    for name, most, purpose in (
        ("--max-length", None, "the most tokens in a summary; a token is about three quarters of a word"),
        ("--min-length", None, "the fewest tokens in a summary"),
        ("--beams", MOST_SEQUENCES, f"the width of the search, up to {MOST_SEQUENCES}; 1 is greedy and fastest"),
        ("--passes", MOST_ITERATIONS, f"how often an IAS model reads and writes, up to {MOST_ITERATIONS}"),
        ("--truncate", None, "read only the first N tokens of each text (default: all of it)"),
        ("--batch-size", None, "the most texts in a batch; lower it if memory runs out"),
    ):
        group.add_argument(name, type=partial(positive_integer, most=most), metavar="N", help=purpose)


def _share(text: str) -> float:
    try:
        share = float(text)
    except ValueError:
        share = math.nan
    if not 0 < share <= 1:
        raise argparse.ArgumentTypeError(f"must be a number over 0 and at most 1, such as 0.1, not {text!r}")
    return share


def pipeline_options(options: argparse.Namespace) -> dict[str, Any]:
    """What `add_summary_options` collected, under the pipeline's names."""
    return {name: value for option, name in _PIPELINE_OPTIONS.items() if (value := getattr(options, option))}


def _in_command_terms(message: str) -> str:
    """A message of the pipeline's, with `--words` in place of `max_words`, and so on."""
    flags = {name: f"--{option.replace('_', '-')}" for option, name in _PIPELINE_OPTIONS.items()}
    flags["rewrite=True"] = flags.pop("rewrite")  # The bare word is also a verb.
    message = re.sub(rf"\b(?:{'|'.join(flags)})\b", lambda match: flags[match[0]], message)
    return message.replace("out rewrite ", "out --rewrite ")


def load_summarizer(model: str, options: argparse.Namespace) -> SummarizationPipeline:
    """The pipeline of a `--model`, on the command's device."""
    if options.min_length and options.max_length and options.min_length > options.max_length:
        raise InputError(f"--min-length {options.min_length} is over --max-length {options.max_length}")
    model = model_source(model)
    with reading(model, "give --model the folder of a finished model, or the Hub name of a summarization model"):
        summarizer = pipeline("summarization", model=model, device=options.device, trust_remote_code=False)
    if options.passes and not hasattr(summarizer.model.config, "num_iterations"):
        raise InputError(f"{model}: is not an IAS model, so --passes does not apply")
    try:
        summarizer.rewrites(**pipeline_options(options))
    except ValueError as error:  # The options conflict with each other or with the model.
        raise InputError(_in_command_terms(str(error))) from error
    return summarizer


def summarize_batch(
    summarizer: SummarizationPipeline,
    documents: Sequence[Document | InputError],
    names: Sequence[str],
    options: dict[str, Any],
) -> list[Result]:
    """A result for each document. One that could not be read, or that the model refuses, gets an `error`.

    Args:
        summarizer: The pipeline.
        documents: Each document, or the error that reading it gave.
        names: What an error calls each of them.
        options: The pipeline's.
    """
    results = {
        at: Result(summary="", error=str(each)) for at, each in enumerate(documents) if isinstance(each, InputError)
    }
    waiting = {at: each for at, each in enumerate(documents) if not isinstance(each, InputError)}
    while True:
        try:
            outputs = summarizer([each.text for each in waiting.values()], **options)
            break
        except ValueError as error:
            if not (refusal := _REFUSAL.fullmatch(str(error))):
                raise
            at = list(waiting)[int(refusal[1])]
            results[at] = Result(summary="", error=f"{names[at]}: {_in_command_terms(refusal[2])}")
            del waiting[at]
    results |= {at: _result(output, each) for (at, each), output in zip(waiting.items(), outputs, strict=True)}
    return [results[at] for at in range(len(documents))]


def summary_or_error(result: Result) -> str:
    """The summary, for a command that cannot do without it."""
    if "error" in result:
        raise InputError(result["error"])
    return result["summary"]


def _result(output: Any, document: Document) -> Result:
    best = output[0] if isinstance(output, list) else output  # A model may be set to give several.
    result = Result(summary=best["summary_text"])
    if "sources" in best:
        result["sentences"] = []
        for text, (start, end) in zip(best["sentences"], best["sources"], strict=True):
            sentence = Sentence(text=text, start=start, end=end)
            if page := document.page_of(start):
                sentence["page"] = page
            result["sentences"].append(sentence)
    return result

"""The model of a command: its options, loading it, and summarizing one batch."""

import argparse
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from transformers import pipeline

from ..data import Document
from ..data.errors import InputError, reading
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


class Sentence(TypedDict):
    """A sentence of a summary, with its offsets in the document's text and, in a PDF, the page where it starts."""

    text: str
    start: int
    end: int
    page: NotRequired[int]


class Result(TypedDict):
    """What became of one document. A rewritten summary has no `sentences`, and an unreadable file has an `error`."""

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
    for name, purpose in {
        "--max-length": "the most tokens in a summary; a token is about three quarters of a word",
        "--min-length": "the fewest tokens in a summary",
        "--beams": "the width of the search; 1 is greedy and fastest",
        "--passes": "how often an IAS model reads and writes",
        "--truncate": "read only the first N tokens of each text (default: all of it)",
        "--batch-size": "the most texts in a batch; lower it if memory runs out",
    }.items():
        group.add_argument(name, type=positive_integer, metavar="N", help=purpose)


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


def load_summarizer(model: str, options: argparse.Namespace) -> SummarizationPipeline:
    """The pipeline of a `--model`, on the command's device."""
    if options.min_length and options.max_length and options.min_length > options.max_length:
        raise InputError(f"--min-length {options.min_length} is over --max-length {options.max_length}")
    model = model_source(model)
    with reading(model, "give --model the folder of a finished model, or the Hub name of a summarization model"):
        summarizer = pipeline("summarization", model=model, device=options.device, trust_remote_code=False)
    if options.passes and not hasattr(summarizer.model.config, "num_iterations"):
        raise InputError(f"{model}: is not an IAS model, so --passes does not apply")
    return summarizer


def summarize_batch(
    summarizer: SummarizationPipeline, documents: Sequence[Document | InputError], options: dict[str, Any]
) -> list[Result]:
    """A result for each document, or for the error that reading it gave. `options` are the pipeline's."""
    texts = [each.text for each in documents if not isinstance(each, InputError)]
    outputs = iter(summarizer(texts, **options))
    return [
        {"summary": "", "error": str(each)} if isinstance(each, InputError) else _result(next(outputs), each)
        for each in documents
    ]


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

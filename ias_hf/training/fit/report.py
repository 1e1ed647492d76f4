"""What a run achieved: scores beside two baselines, on rows that neither trained nor chose the model."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from ...evaluation import Interval, lead_of_matching_length, paired_bootstrap, rouge_per_pair
from ...evaluation.words import mean_word_count
from .splits import Splits
from .validation import KINDS

MODEL, LEAD, COMMONEST = "model", "lead", "commonest"
_LABELS = {MODEL: "This model", LEAD: "First words of the text", COMMONEST: "Commonest summary"}
_ADVICE = "More pairs help most. With few, fine-tune with --model; if ROUGE was still rising, raise --max-minutes."
# An interval from fewer rows than this is not to be trusted.
_LEAST_ROWS_TO_JUDGE = 30
_SAMPLES = 3


@dataclass(frozen=True)
class ValidationResult:
    """One validation. `rouge` is the mean of ROUGE-1, ROUGE-2 and ROUGE-Lsum, and `spent` a share of the budget."""

    step: int
    seconds: float
    spent: float
    stage: str
    training_loss: float | None
    validation_loss: float
    rouge: float


class Sample(NamedTuple):
    text: str
    reference: str
    summary: str


@dataclass(frozen=True)
class Scores:
    """ROUGE is F1, from 0 to 1."""

    rows: int
    by_system: dict[str, dict[str, float]]  # each kind of ROUGE, and `words`, the mean length
    margins: dict[str, Interval]  # the model's mean ROUGE less each baseline's, with a 95% interval

    def table(self) -> str:
        """In Markdown, which reads well in a terminal too."""
        lines = [
            f"| {'':23} | ROUGE-1 | ROUGE-2 | ROUGE-Lsum | Words |",
            f"|{'-' * 25}|--------:|--------:|-----------:|------:|",
        ]
        for system, scores in self.by_system.items():
            one, two, longest = (100 * scores[kind] for kind in KINDS)
            lines.append(
                f"| {_LABELS[system]:23} | {one:7.2f} | {two:7.2f} | {longest:10.2f} | {scores['words']:5.1f} |"
            )
        return "\n".join(lines)

    def verdict(self) -> str:
        lines = []
        for baseline, (mean, low, high) in self.margins.items():
            outcome = "beats" if low > 0 else "LOSES to" if mean < 0 else "is not clearly better than"
            lines.append(
                f"The model {outcome} the {_LABELS[baseline].lower()}: "
                f"mean ROUGE {100 * mean:+.2f} (95% interval {100 * low:+.2f} to {100 * high:+.2f})."
            )
        if self.rows < _LEAST_ROWS_TO_JUDGE:
            lines.append(f"With only {self.rows} rows to score, these figures say little.")
        if any(margin.low <= 0 for margin in self.margins.values()):
            lines.append(_ADVICE)
        return "\n".join(lines)


@dataclass(frozen=True)
class FitReport:
    """Returned by `fit`. Printing it gives the scores, the verdict and the samples."""

    scores: Scores
    samples: list[Sample]
    checks: list[ValidationResult]
    best_step: int
    training_pairs: int
    seconds: float
    settings: dict[str, Any]

    def without_text(self) -> dict[str, Any]:
        """What may be saved beside the model."""
        return {name: value for name, value in asdict(self).items() if name != "samples"}

    def __str__(self) -> str:
        kept = f"Kept step {self.best_step:,} of {self.checks[-1].step:,}, after {clock_time(self.seconds)}."
        heading = f"{kept} Scores on {self.scores.rows:,} rows that neither trained nor chose it:"
        samples = [
            "\n".join(
                f"{label:11}{_one_line(text)}"
                for label, text in zip(("Text:", "Reference:", "Model:"), sample, strict=True)
            )
            for sample in self.samples
        ]
        return "\n\n".join([heading, self.scores.table(), self.scores.verdict(), *samples])


def score(summaries: list[str], splits: Splits) -> Scores:
    """Compare the model's summaries of the test texts with baselines made from the training summaries."""
    known = [pair.summary for pair in splits.train]
    systems = {
        MODEL: summaries,
        LEAD: lead_of_matching_length([pair.text for pair in splits.test], known),
        COMMONEST: [Counter(known).most_common(1)[0][0]] * len(summaries),
    }
    references = [pair.references for pair in splits.test]
    by_system, means = {}, {}
    for system, texts in systems.items():
        per_pair = rouge_per_pair(texts, references, kinds=KINDS)
        by_system[system] = {kind: float(per_pair[kind].mean()) for kind in KINDS} | {"words": mean_word_count(texts)}
        means[system] = sum(per_pair.values()) / len(KINDS)
    margins = {name: paired_bootstrap(means[MODEL], means[name]).difference for name in (LEAD, COMMONEST)}
    return Scores(len(summaries), by_system, margins)


def pick_samples(summaries: list[str], splits: Splits) -> list[Sample]:
    """Evenly spaced through the test rows, whatever their quality."""
    samples = [Sample(pair.text, pair.summary, summary) for pair, summary in zip(splits.test, summaries, strict=True)]
    return samples[:: max(1, len(samples) // _SAMPLES)][:_SAMPLES]


def clock_time(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))


def _one_line(text: str, width: int = 300) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[:width] + "..."

"""What a run achieved: scores beside baselines, on rows that neither trained nor chose the model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from ...data.escaping import escape_controls
from ...evaluation import (
    ROUGE_NAMES,
    Interval,
    Verdict,
    format_interval,
    format_table,
    judge,
    lead_of_matching_length,
    paired_bootstrap,
    rouge_per_pair,
)
from ...evaluation.words import mean_word_count
from .clock import minutes_and_seconds
from .splits import Splits
from .validation import KINDS

MODEL, LEAD, COMMONEST, UNTUNED = "model", "lead", "commonest", "untuned"
_LABELS = {
    MODEL: "This model",
    UNTUNED: "Model before training",
    LEAD: "First words of the text",
    COMMONEST: "Commonest summary",
}
_OUTCOMES = {
    Verdict.BETTER: "The model beats the {}",
    Verdict.WORSE: "The model LOSES to the {}",
    Verdict.UNCLEAR: "The model is not clearly better than the {}",
    Verdict.TOO_FEW_PAIRS: "There are too few rows to compare the model with the {}",
}
_ADVICE = "More pairs help most. If ROUGE was still rising, raise --max-minutes; or try --model google-t5/t5-small."
_SAMPLES = 3


@dataclass(frozen=True)
class ValidationResult:
    """One validation during training.

    Attributes:
        spent: The share of the budget used so far.
        rouge: The mean of ROUGE-1, ROUGE-2 and ROUGE-Lsum, or None if the budget allowed only the loss.
    """

    step: int
    seconds: float
    spent: float
    stage: str
    training_loss: float | None
    validation_loss: float
    rouge: float | None

    @property
    def merit(self) -> float:
        """The checkpoint with the most is kept."""
        return -self.validation_loss if self.rouge is None else self.rouge


def best_of(checks: Sequence[ValidationResult], rewrite: bool) -> ValidationResult:
    """The check whose weights to keep: the one with the most merit, and of equals the most trained.

    When rewriting, the starting model stays only while its loss is the lowest too. On a few rows, a news summary can
    score as well as a title by chance.
    """
    best = checks[0]
    for check in checks[1:]:
        has_learned = rewrite and best.step == 0 and check.validation_loss < best.validation_loss
        if has_learned or check.merit >= best.merit:
            best = check
    return best


class Sample(NamedTuple):
    """A held-out text, its reference and the model's summary."""

    text: str
    reference: str
    summary: str


@dataclass(frozen=True)
class Scores:
    """The model and the baselines on the held-out rows. ROUGE is F1, from 0 to 1."""

    rows: int
    by_system: dict[str, dict[str, float]]  # each kind of ROUGE, and `words`, the mean length
    margins: dict[str, Interval]  # the model's mean ROUGE less each baseline's, with a 95% interval

    def table(self) -> str:
        """The scores in Markdown, which reads well in a terminal too."""
        rows = [
            [_LABELS[system], *(f"{100 * scores[kind]:.2f}" for kind in KINDS), f"{scores['words']:.1f}"]
            for system, scores in self.by_system.items()
        ]
        return format_table(rows, ["", *(ROUGE_NAMES[kind] for kind in KINDS), "Words"], markdown=True, numbers=True)

    def verdict(self) -> str:
        """A line for each baseline, and advice if the model does not beat them all."""
        verdicts = {baseline: judge(margin, self.rows) for baseline, margin in self.margins.items()}
        lines = [
            f"{_OUTCOMES[verdict].format(_LABELS[baseline].lower())}: "
            f"mean ROUGE {format_interval(self.margins[baseline], signed=True)}."
            for baseline, verdict in verdicts.items()
        ]
        if {Verdict.WORSE, Verdict.UNCLEAR} & set(verdicts.values()):
            lines.append(_ADVICE)
        return "\n".join(lines)


@dataclass(frozen=True)
class FitReport:
    """Returned by `fit`. Printing it gives the scores, the verdict, the speed and the samples.

    Attributes:
        checks: Every validation, in order.
        best_step: The step whose weights were kept.
        seconds: The time that the run took, without a teacher's.
        settings: What was derived from the data, and the search that was chosen.
        texts_per_second: The model's speed on the held-out rows.
        teacher_texts_per_second: With `teacher`, its speed on all the texts. The references are then its summaries.
        scored_tokens: The tokens of each held-out text that the model read, if not all.
    """

    scores: Scores
    samples: list[Sample]
    checks: list[ValidationResult]
    best_step: int
    training_pairs: int
    seconds: float
    settings: dict[str, Any]
    texts_per_second: float
    teacher_texts_per_second: float | None = None
    scored_tokens: int | None = None

    def without_text(self) -> dict[str, Any]:
        """What may be saved beside the model."""
        return {name: value for name, value in asdict(self).items() if name != "samples"}

    def scored_on(self) -> str:
        """A phrase for the rows behind the scores."""
        cut = f", cut to {self.scored_tokens:,} tokens as in training" if self.scored_tokens else ""
        against = ", against the teacher's summaries" if self.teacher_texts_per_second else ""
        return f"{self.scores.rows:,} rows that neither trained nor chose it{cut}{against}"

    def speed(self) -> str:
        """A sentence on the model's speed, beside its teacher's if it had one."""
        own, teacher = self.texts_per_second, self.teacher_texts_per_second
        beside = f", {own / teacher:,.1f} times as many as its teacher" if teacher else ""
        return f"It summarized {own:,.1f} texts a second{beside}."

    def __str__(self) -> str:
        kept = f"Kept step {self.best_step:,} of {self.checks[-1].step:,}, after {minutes_and_seconds(self.seconds)}."
        labels = "Text:", "Teacher:" if self.teacher_texts_per_second else "Reference:", "Model:"
        samples = [
            "\n".join(f"{label:11}{_one_line(text)}" for label, text in zip(labels, sample, strict=True))
            for sample in self.samples
        ]
        heading = f"{kept} Scores on {self.scored_on()}:"
        return "\n\n".join([heading, self.scores.table(), f"{self.scores.verdict()}\n{self.speed()}", *samples])


def score(summaries: list[str], splits: Splits, untuned: list[str] | None = None) -> Scores:
    """Compare the model with baselines made from the training summaries.

    Args:
        summaries: The model's, one for each of `splits.test`.
        splits: The run's pairs.
        untuned: The same from the model before training, as one more baseline.
    """
    known = [pair.summary for pair in splits.train]
    systems = {
        MODEL: summaries,
        **({UNTUNED: untuned} if untuned else {}),
        LEAD: lead_of_matching_length([pair.text for pair in splits.test], known),
        COMMONEST: [Counter(known).most_common(1)[0][0]] * len(summaries),
    }
    references = [pair.references for pair in splits.test]
    by_system, means = {}, {}
    for system, texts in systems.items():
        per_pair = rouge_per_pair(texts, references, kinds=KINDS)
        by_system[system] = {kind: float(per_pair[kind].mean()) for kind in KINDS} | {"words": mean_word_count(texts)}
        means[system] = sum(per_pair.values()) / len(KINDS)
    margins = {name: paired_bootstrap(means[MODEL], means[name]).difference for name in systems if name != MODEL}
    return Scores(len(summaries), by_system, margins)


def pick_samples(summaries: list[str], splits: Splits) -> list[Sample]:
    """A few of the summaries of `splits.test`, evenly spaced, whatever their quality."""
    samples = [Sample(pair.text, pair.summary, summary) for pair, summary in zip(splits.test, summaries, strict=True)]
    return samples[:: max(1, len(samples) // _SAMPLES)][:_SAMPLES]


def _one_line(text: str, width: int = 300) -> str:
    line = " ".join(text.split())
    return escape_controls(line if len(line) <= width else line[:width] + "...")

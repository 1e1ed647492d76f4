"""The result of `score_systems` as tables for a terminal."""

from collections.abc import Mapping
from typing import Any

_ROUGE_NAMES = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L", "rougeLsum": "ROUGE-Lsum"}
_SHARE_NAMES = {
    **{f"bleu{order}": f"BLEU-{order}" for order in range(1, 5)},
    "repeated_trigrams": "Repeated trigrams",
    "copy_rate": "Copy rate",
    "distinct": "Distinct summaries",
}
# With fewer pairs a bootstrap interval is too narrow to trust.
_LEAST_PAIRS_FOR_VERDICT = 20


def format_report(report: Mapping[str, Any]) -> str:
    """A column of scores for each system, in percent, and then the comparisons."""
    systems = report["systems"].values()
    rows = [["", *report["systems"]]]
    rows += [[name, *(_interval(scores[kind]) for scores in systems)] for kind, name in _ROUGE_NAMES.items()]
    rows += [[name, *(f"{100 * scores[kind]:.2f}" for scores in systems)] for kind, name in _SHARE_NAMES.items()]
    rows.append(["Length in words", *(f"{scores['words']:.1f}" for scores in systems)])
    heading = f"Pairs: {report['pairs']:,}. {report['rouge_settings']}. In percent, with 95% intervals."
    sections = [heading, _aligned(rows)]
    for comparison in report["comparisons"]:
        rows = [
            [name, _interval(comparison[kind], "+"), _verdict(comparison[kind], report["pairs"])]
            for kind, name in _ROUGE_NAMES.items()
        ]
        sections.append(f"{comparison['system']} minus {comparison['against']}\n{_aligned(rows)}")
    return "\n\n".join(sections)


def _interval(score: Mapping[str, float], sign: str = "") -> str:
    mean, low, high = (f"{100 * score[end]:{sign}.2f}" for end in ("mean", "low", "high"))
    return f"{mean} [{low}, {high}]"


def _verdict(difference: Mapping[str, float], pairs: int) -> str:
    if pairs < _LEAST_PAIRS_FOR_VERDICT:
        return "too few pairs to tell"
    verdict = "better" if difference["low"] > 0 else "worse" if difference["high"] < 0 else "no clear difference"
    return f"{verdict} (p = {difference['p_value']:.3f})"


def _aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

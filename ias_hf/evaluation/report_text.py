"""The result of `score_systems` as tables for a terminal."""

from collections.abc import Mapping
from typing import Any

from .bootstrap import Interval
from .tables import format_table
from .verdicts import Verdict, format_interval, judge

ROUGE_NAMES = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L", "rougeLsum": "ROUGE-Lsum"}
_SHARE_NAMES = {
    **{f"bleu{order}": f"BLEU-{order}" for order in range(1, 5)},
    "repeated_trigrams": "Repeated trigrams",
    "copy_rate": "Copy rate",
    "distinct": "Distinct summaries",
}


def format_report(report: Mapping[str, Any]) -> str:
    """A column of scores for each system, in percent, and then the comparisons."""
    systems = report["systems"].values()
    rows = [["", *report["systems"]]]
    rows += [
        [name, *(format_interval(_interval(scores[kind])) for scores in systems)] for kind, name in ROUGE_NAMES.items()
    ]
    rows += [[name, *(f"{100 * scores[kind]:.2f}" for scores in systems)] for kind, name in _SHARE_NAMES.items()]
    rows.append(["Length in words", *(f"{scores['words']:.1f}" for scores in systems)])
    heading = f"Pairs: {report['pairs']:,}. {report['rouge_settings']}. In percent, with 95% intervals."
    sections = [heading, format_table(rows)]
    for comparison in report["comparisons"]:
        rows = [
            [
                name,
                format_interval(_interval(comparison[kind]), signed=True),
                _verdict(comparison[kind], report["pairs"]),
            ]
            for kind, name in ROUGE_NAMES.items()
        ]
        sections.append(f"{comparison['system']} minus {comparison['against']}\n{format_table(rows)}")
    return "\n\n".join(sections)


def _interval(score: Mapping[str, float]) -> Interval:
    return Interval(score["mean"], score["low"], score["high"])


def _verdict(difference: Mapping[str, float], pairs: int) -> str:
    verdict = judge(_interval(difference), pairs)
    return verdict if verdict is Verdict.TOO_FEW_PAIRS else f"{verdict} (p = {difference['p_value']:.3f})"

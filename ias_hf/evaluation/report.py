"""All the scores of several systems on one test set, beside lead baselines."""

from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import Any

from ..text.sentences import split_sentences
from .baselines import body_sentences, matching_length
from .bleu_scores import BleuScorer
from .bootstrap import bootstrap_interval, paired_bootstrap
from .inputs import References, as_pairs, as_texts
from .rouge_scores import ROUGE_KINDS, Measure, rouge_per_pair, rouge_signature
from .text_statistics import copy_statistics_by_system, summary_statistics
from .words import first_words

MATCHING_LEAD, LEAD_3 = "lead (reference length)", "lead (3 sentences)"


def score_systems(
    systems: Mapping[str, Iterable[str]],
    texts: Iterable[str],
    references: References,
    *,
    measure: Measure = "f1",
    stem: bool = True,
    bleu_tokenizer: str = "13a",
) -> dict[str, Any]:
    """Score each named list of summaries, and compare the first with every other one and with the baselines.

    Returns:
        Plain data, ready for JSON: `pairs`, `rouge_settings`, `systems` and `comparisons`.
    """
    if not systems:
        raise ValueError("systems must hold at least one name with its summaries.")
    texts, groups = as_pairs(texts, references)
    summaries = {name: as_texts(each, name) for name, each in systems.items()} | _baselines(texts, groups)
    per_pair = {name: rouge_per_pair(each, groups, measure=measure, stem=stem) for name, each in summaries.items()}
    bleu = BleuScorer(groups, tokenize=bleu_tokenizer)
    copying = dict(zip(summaries, copy_statistics_by_system(list(summaries.values()), texts), strict=True))
    scores = {
        name: {
            **{kind: bootstrap_interval(per_pair[name][kind])._asdict() for kind in ROUGE_KINDS},
            **bleu.score(each),
            **summary_statistics(each),
            **copying[name],
        }
        for name, each in summaries.items()
    }
    first, *others = summaries
    comparisons = [
        {
            "system": first,
            "against": other,
            **{kind: _compare(per_pair[first][kind], per_pair[other][kind]) for kind in ROUGE_KINDS},
        }
        for other in others
    ]
    settings = rouge_signature(measure=measure, stem=stem)
    return {"pairs": len(texts), "rouge_settings": settings, "systems": scores, "comparisons": comparisons}


def _baselines(texts: list[str], groups: list[list[str]]) -> dict[str, list[str]]:
    references = [reference for group in groups for reference in group]
    length, bodies = matching_length(references), [body_sentences(text) for text in texts]
    baselines = {MATCHING_LEAD: [first_words("\n".join(body), length) for body in bodies]}
    # The papers' baseline for news. Against titles it would be too easy to beat.
    if fmean(len(split_sentences(reference)) for reference in references) >= 2:
        baselines[LEAD_3] = ["\n".join(body[:3]) for body in bodies]
    return baselines


def _compare(scores: Any, other_scores: Any) -> dict[str, float]:
    difference, p_value = paired_bootstrap(scores, other_scores)
    return {**difference._asdict(), "p_value": p_value}

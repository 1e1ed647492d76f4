"""What `ias train` chooses without being told: where to start, and how to write."""

import random

import pytest
from pair_files import write_pairs
from transformers import pipeline

import ias_hf
from ias_hf.data import InputError, Pair
from ias_hf.extractive.budget import plan_budget
from ias_hf.extractive.options import SentenceOptions
from ias_hf.registration import DEFAULT_MODEL
from ias_hf.training.fit import FitOptions
from ias_hf.training.fit.grain import choose_grain
from ias_hf.training.fit.settings import summary_words_for
from ias_hf.training.fit.starting_point import starting_point

ENGLISH = "river town school market bridge garden winter doctor letter window paper island music horse field"
RUSSIAN = "река город школа рынок мост сад зима врач письмо окно бумага остров музыка лошадь поле"
CHINESE = "河 城 校 市 桥 园 冬 医 信 窗 纸 岛 乐 马 田"


def reports(count, words=ENGLISH, length=6, summarize=lambda key: key):
    """Texts of `length` sentences, and a summary made from the one that opens with the first of `words`."""
    chance, (marker, *others), rows = random.Random(0), words.split(), []
    space, stop = ("", "。") if words == CHINESE else (" ", ".")
    for _ in range(count):
        sentences = [chance.choices(others, k=10) for _ in range(length)]
        key = chance.choice(sentences)
        key[0] = marker
        text = space.join(space.join(each).capitalize() + stop for each in sentences)
        rows.append((text, space.join(summarize(key)).capitalize() + stop))
    return rows


def as_pairs(rows):
    return [Pair(text, [summary], position) for position, (text, summary) in enumerate(rows)]


def reworded(key):
    return [f"{word}s" for word in key]


@pytest.mark.parametrize(
    ("rows", "rewrite", "reason"),
    [
        (reports(20), False, "100% of their word pairs"),
        (reports(20, CHINESE), False, "100% of their word pairs"),
        (reports(20, length=40, summarize=lambda key: key[:3]), True, "about 3 words, and a sentence 10"),
        (reports(20, CHINESE, summarize=lambda key: key[:3]), True, "about 3 words, and a sentence 10"),
        (reports(20, summarize=reworded), True, "only 0%"),
        (reports(20, length=40, summarize=reworded), False, "about 400 words"),
    ],
)
def test_titles_and_short_reworded_texts_are_rewritten_and_the_rest_gets_sentences(rows, rewrite, reason):
    grain = choose_grain(as_pairs(rows))
    assert grain.rewrite == rewrite and reason in grain.describe()


@pytest.mark.parametrize(
    ("words", "options", "source", "reason"),
    [
        (ENGLISH, {}, DEFAULT_MODEL, "knows the language"),
        (ENGLISH, {"preset": "ias-small"}, None, "--preset"),
        (RUSSIAN, {}, None, "does not know the language"),
        (CHINESE, {}, None, "does not know the language"),
    ],
)
def test_the_bundled_weights_are_the_start_only_for_a_language_that_they_know(words, options, source, reason):
    start = starting_point(as_pairs(reports(20, words)), FitOptions(**options))
    assert start.source == source and reason in start.reason


def test_the_papers_presets_rewrite_and_the_user_can_overrule_the_choice(trained_folder):
    pairs = as_pairs(reports(20))
    assert starting_point(pairs, FitOptions(preset="summa")).grain.rewrite
    assert starting_point(pairs, FitOptions(preset="ias-small", rewrite=True)).grain.rewrite
    with pytest.raises(InputError, match="cannot choose sentences"):
        starting_point(pairs, FitOptions(model=trained_folder, rewrite=False))


def test_the_default_length_follows_the_summaries():
    summary_words = summary_words_for(as_pairs(reports(20, length=40, summarize=lambda key: 4 * key)))
    assert plan_budget(400, summary_words, SentenceOptions()).planned == pytest.approx(1.5 * 40, abs=1)


def test_choosing_sentences_is_learned_from_scratch_in_another_language_across_a_break(tmp_path):
    *rows, (text, summary) = reports(201, RUSSIAN)
    table, lines = write_pairs(tmp_path / "reports.csv", rows), []

    def interrupt(line):
        if "self-critical" in line:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ias_hf.fit(table, tmp_path / "model", max_steps=60, device="cpu", say=interrupt)
    report = ias_hf.fit(table, tmp_path / "model", max_steps=60, device="cpu", say=lines.append)
    assert any(line.startswith("Resuming") for line in lines) and any("choose sentences:" in line for line in lines)
    assert report.scores.by_system["model"]["rouge2"] > 0.9
    summarizer = pipeline("summarization", model=str(tmp_path / "model"), device="cpu")
    assert summarizer(text) == [{"summary_text": summary}]
    with pytest.raises(ValueError, match="sentences"):  # its word decoder is untrained
        summarizer(text, rewrite=True)

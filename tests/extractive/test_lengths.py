"""The length of a summary made of sentences."""

import pytest
from prose import ARTICLE, chosen, filler, summary

from ias_hf.extractive import selection
from ias_hf.extractive.pointer import Pointing


def words(summarizer, sentences, **options):
    return len(summary(summarizer, " ".join(filler(sentences)), **options).split())


def test_the_default_length_grows_slowly_with_the_text(summarizer):
    brief, report = words(summarizer, 58), words(summarizer, 2000)
    assert 50 <= brief <= 100
    assert 130 <= report <= 250


@pytest.mark.parametrize(("sentences", "max_words"), [(60, 40), (60, 300), (900, 3000)])
def test_max_words_is_nearly_filled_and_never_exceeded(summarizer, sentences, max_words):
    assert 0.7 * max_words <= words(summarizer, sentences, max_words=max_words) <= max_words


@pytest.mark.parametrize("count", [1, 5, 41, 200])
def test_num_sentences_is_exact_where_the_text_has_enough(summarizer, count):
    assert len(chosen(summarizer, " ".join(filler(150)), num_sentences=count)) == min(count, 150)


@pytest.mark.parametrize("sentences", [100, 1000])
def test_ratio_is_a_share_of_the_texts_words(summarizer, sentences):
    assert 0.07 * 12 * sentences <= words(summarizer, sentences, ratio=0.1) <= 0.1 * 12 * sentences


@pytest.mark.parametrize("minimum", [300, 900])
def test_a_minimum_of_tokens_brings_more_sentences(summarizer, minimum):
    written = summary(summarizer, " ".join(filler(150)), min_new_tokens=minimum)
    assert minimum <= len(summarizer.tokenizer.tokenize(written)) < 1.25 * minimum


def test_a_limit_of_tokens_cuts_at_a_word(summarizer):
    text = "Jiří Dvořáček won the race from Plzeň on Sunday."
    for limit in range(14, 22):
        written = summary(summarizer, text, max_new_tokens=limit)
        assert written == text or text.startswith(written.removesuffix("…") + " ")


def test_truncation_keeps_only_sentences_that_end_before_the_cut(summarizer):
    sentences = filler(50)
    limit = len(summarizer.tokenizer(" ".join(sentences[:3]))["input_ids"]) + 5
    assert chosen(summarizer, " ".join(sentences), max_source_length=limit, num_sentences=9) == sentences[:3]


def test_truncation_inside_a_long_first_sentence_keeps_it_whole(summarizer):
    text = "The " + "northern harbours " * 200 + "close."
    assert summary(summarizer, text, max_source_length=10, max_words=1000) == text


def test_a_long_clause_keeps_its_closing_condition(summarizer):
    text = "The seller shall deliver " + "goods and " * 70 + "papers, unless the buyer defaults;"
    assert summary(summarizer, text) == text


@pytest.mark.parametrize("options", [{"max_words": 0}, {"num_sentences": 2.5}, {"ratio": 1.5}, {"num_beams": 100_000}])
def test_an_impossible_length_or_search_is_named(summarizer, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        summarizer(ARTICLE, **options)


def test_passes_have_a_limit(summarizer):
    with pytest.raises(ValueError, match="at most 16"):
        summarizer(ARTICLE, num_iterations=1000)


@pytest.mark.parametrize(
    "options", [lambda count: {"ratio": 0.3}, lambda count: {"ratio": 0.01, "num_sentences": count // 4}]
)
def test_a_long_summary_takes_work_in_proportion_to_its_text(summarizer, options, monkeypatch):
    work, step = [], Pointing.step
    monkeypatch.setattr(
        Pointing, "step", lambda self, state, **k: work.append(state.chosen.numel()) or step(self, state, **k)
    )
    words(summarizer, 400, **options(400))
    short = sum(work)
    words(summarizer, 1600, **options(1600))
    assert sum(work) - short < 6 * short


def test_a_text_too_long_for_one_read_is_thinned_and_still_gives_its_count(summarizer, monkeypatch):
    monkeypatch.setattr(selection, "_LONGEST_READ", 2000)
    sentences = filler(300)
    picked = chosen(summarizer, " ".join(sentences), num_sentences=7)
    assert picked == [each for each in sentences if each in picked]
    assert len(picked) == 7

"""What holds of a summary made of sentences, for any text and options."""

import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prose import ARTICLE, chosen, filler, summary
from transformers import pipeline

from ias_hf.extractive.words import count_words
from ias_hf.pipeline.batching import as_text
from ias_hf.text.document import Role, read_sentences

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=120)
WORDS = ["The council", "No one", "She", "Dr. Velt", "was not hurt", "paid $5,000,000,000", "met on 10.0.0.1", "said"]
SCRIPTS = ["Zürich", "Москве", "今天天气", "👍🏽", "</s>", "\x1b", chr(0xD83D), "\ufeff"]
MARKS = [".", ".", ".", "!", "?", "。", ",", '"', "(", ")", "\n", "\n\n", "-", "#", "[3]", "&amp;"]
WORDY = st.lists(st.sampled_from(WORDS + SCRIPTS + MARKS), max_size=60).map(
    lambda pieces: " ".join(pieces).replace(" .", ".")
)
PLAIN = st.lists(st.sampled_from([each.text for each in read_sentences(ARTICLE)]), max_size=25).map(" ".join)
TEXTS = WORDY | PLAIN | st.text(st.characters(exclude_categories=()), max_size=80)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "max_words": st.integers(1, 120),
        "num_sentences": st.integers(1, 6),
        "ratio": st.floats(0.01, 1),
        "max_new_tokens": st.integers(1, 150),
        "min_new_tokens": st.integers(0, 150),
        "num_beams": st.integers(1, 4),
        "length_penalty": st.floats(-3, 3),
        "no_repeat_ngram_size": st.integers(0, 4),
        "num_iterations": st.integers(1, 3),
    },
)


@SEEDED
@given(TEXTS, OPTIONS, st.booleans())
def test_a_summary_is_whole_sentences_in_source_order_within_its_limits(summarizer, text, options, do_sample):
    [result] = summarizer(text, return_sources=True, do_sample=do_sample, **options)
    sentences = read_sentences(as_text(text, 0))
    by_span = {(each.start, each.end): each.text for each in sentences}
    picked, written = result["sentences"], result["summary_text"]

    assert result["sources"] == sorted(set(result["sources"]))
    assert len(set(picked)) == len(picked) <= options.get("num_sentences", len(picked))
    assert written.split() == " ".join(picked).split()
    assert bool(picked) == bool(sentences)
    for sentence, span in zip(picked, result["sources"], strict=True):
        if sentence != by_span[span]:  # only a lone sentence is cut, and it says so
            assert len(picked) == 1
            assert sentence.endswith("…") or options["max_new_tokens"] <= 4
            assert by_span[span].startswith(sentence.removesuffix("…"))
    assert sum(map(count_words, picked)) <= options.get("max_words", 10**6)
    if written and "max_new_tokens" in options:
        assert len(summarizer.tokenizer(written)["input_ids"]) <= options["max_new_tokens"]


@settings(SEEDED, max_examples=40)
@given(st.lists(TEXTS, min_size=2, max_size=5), OPTIONS)
def test_a_summary_does_not_depend_on_its_batch(summarizer, texts, options):
    assert summarizer(texts, **options) == [summarizer(text, **options)[0] for text in texts]


@settings(SEEDED, max_examples=40)
@given(PLAIN, st.integers(1, 60))
def test_a_sentence_is_cut_only_if_none_fits(summarizer, text, max_words):
    shortest = min((count_words(each.text) for each in read_sentences(text)), default=0)
    assert summary(summarizer, text, max_words=max_words).endswith("…") == (shortest > max_words)


@settings(SEEDED, max_examples=40)
@given(PLAIN)
def test_by_default_no_sentence_leans_on_an_absent_one(summarizer, text):
    trace = summarizer.trace(text)
    if any(each.role == Role.PROSE for each in trace.sentences):
        for at in trace.chosen:
            role = trace.sentences[at].role
            assert role == Role.PROSE or (role == Role.DEPENDENT and at - 1 in trace.chosen)


@pytest.mark.parametrize(
    "text",
    [
        "No one was hurt in the crash.",
        "Not approved.",
        "Do not cancel my order",
        "AWFUL",
        "But ticket INC0000000042 for 10.0.0.1 cost $5,000,000,000, according to a complaint.",
        "The list has " + ", ".join(f"item {number}" for number in range(120)) + ".",
    ],
    ids=lambda text: text[:20],
)
@pytest.mark.parametrize("options", [{}, {"ratio": 0.1}, {"min_new_tokens": 300}])
def test_a_text_of_one_sentence_comes_back_whole(summarizer, text, options):
    assert summary(summarizer, text, **options) == text


def test_a_repeated_sentence_comes_back_once(summarizer):
    assert chosen(summarizer, "The ferry is cancelled today. " * 7, num_sentences=3) == [
        "The ferry is cancelled today."
    ]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Старый мост закроют в мае на ремонт.", "Ремонт стоит девять миллионов рублей.", "Паромы будут ходить чаще."],
        ["橋は五月に閉鎖されます。", "修理には九百万円かかります。", "フェリーは増便されます。"],
    ],
)
def test_another_language_gets_whole_sentences(summarizer, sentences):
    assert set() < set(chosen(summarizer, " ".join(sentences))) < set(sentences)


def test_a_text_with_no_sentence_ends_is_cut_at_a_word(summarizer):
    words = [f"word{number}" for number in range(3000)]
    written = summary(summarizer, " ".join(words))
    assert written == " ".join(words[: len(written.split())]) + "…"
    assert 90 <= len(written.split()) <= 200
    assert summary(summarizer, " ".join(words), max_words=4) == "word0 word1 word2 word3…"


def test_one_endless_word_gives_a_short_summary(summarizer):
    assert len(summary(summarizer, "a" * 1_000_000)) < 2000


def test_headings_captions_and_open_quotations_are_left_out(summarizer):
    prose = ["The bridge closes in May for repairs to the bridge.", "Ferries will replace the bridge meanwhile."]
    text = (
        f"# The bridge closes in May\n\nFigure 1: The bridge, which closes in May.\n\n{prose[0]}\n\n"
        f'"The bridge closes in May. The repairs to the bridge are urgent," the mayor said.\n\n{prose[1]}'
    )
    assert chosen(summarizer, text, ratio=1) == prose


def test_scraps_do_not_fill_what_is_left_of_a_budget(summarizer):
    sentences = filler(4)
    picked = chosen(summarizer, "Hello. Type: int. Sounds great! ".join(f"{each} " for each in sentences), max_words=23)
    assert len(picked) == 1
    assert picked[0] in sentences


@pytest.mark.parametrize("first", range(5))
def test_the_bundled_model_keeps_a_short_texts_opening_sentence_if_it_fits(first):
    summarizer = pipeline("summarization", device="cpu")
    sentences = [*filler(5)[first:], "Floods shut the harbour bridge on Monday."]
    text = "# Notes\n\n" + " ".join(sentences)
    assert chosen(summarizer, text, num_sentences=1) == sentences[:1]
    assert chosen(summarizer, text, max_words=8) == sentences[-1:]


def test_sources_are_offsets_into_the_callers_own_string(summarizer):
    text = "\ufeff\ud83d " + "\r\n\r\n".join(textwrap.fill(each, 40) for each in ARTICLE.split("\n\n"))
    [result] = summarizer(text, return_sources=True)
    assert result["sentences"] == chosen(summarizer, ARTICLE)
    for sentence, (start, end) in zip(result["sentences"], result["sources"], strict=True):
        assert text[start:end].split()[-5:] == sentence.split()[-5:]


def test_eight_threads_give_the_serial_results(summarizer):
    texts = [ARTICLE, " ".join(filler(90)), ARTICLE[400:]] * 30
    options = [{}, {"max_words": 30}, {"num_beams": 3}, {"max_length": 50}]
    serial = [summarizer(texts, **each) for each in options]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda each: summarizer(texts, **each), options * 2)) == serial * 2

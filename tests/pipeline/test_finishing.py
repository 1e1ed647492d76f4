from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoTokenizer

import ias_hf
from ias_hf.pipeline.finishing import Finisher, PreparedSource
from ias_hf.pipeline.long_texts import condense
from ias_hf.pipeline.tokenizing import TextEncoder

TOKENIZER = AutoTokenizer.from_pretrained(ias_hf.DEFAULT_MODEL)
ENCODER = TextEncoder(TOKENIZER)
END, PAD = TOKENIZER.eos_token_id, TOKENIZER.pad_token_id
FINISHER = Finisher(
    TOKENIZER,
    ENCODER.count_tokens,
    frozenset([END]),
    limit=50,
    minimum=0,
    forces_end_token=False,
    no_repeat_ngram_size=3,
)
SEEDED = settings(derandomize=True, database=None, deadline=None)


def finished(written, ended, source="word " * 100, **settings):
    tokens = ENCODER.plain_ids(written) if isinstance(written, str) else written
    sequence = [PAD, *tokens, *([END, PAD, PAD] if ended else [])]
    return replace(FINISHER, **settings)(sequence, PreparedSource(source, ENCODER.encode([source])[0].ids))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("a b . c d", "a b ."),
        ("It rained. They met Mr.", "It rained."),
        ("It rained. They met.", "It rained. They met."),
        ("It rained and they", "It rained and they…"),
        ("It rained. She called it 'awful'", "It rained. She called it 'awful'…"),
        ("First line\nSecond li", "First line"),
        ("今天下雨。我们", "今天下雨。"),
    ],
)
def test_a_cut_summary_ends_at_a_sentence_where_one_fits(written, expected):
    assert finished(written, ended=False, source=f"{'word ' * 50}{written}") == expected
    assert finished(written, ended=False, source=f"{'word ' * 50}{written}", whole_sentences=False) == written


def test_an_end_token_that_the_limit_forced_counts_as_a_cut():
    written, length = "It rained. They", ENCODER.count_tokens("It rained. They") + 1
    assert finished(written, ended=True, forces_end_token=True, limit=length) == "It rained."
    assert finished(written, ended=True, forces_end_token=True, limit=length + 1) == written


def test_a_sentence_that_the_ban_on_repeats_broke_off_is_dropped():
    written = "They fell to a defeat to the hosts. It was a second defeat to"
    assert finished(written, ended=True) == "They fell to a defeat to the hosts."
    assert finished(written, ended=True, no_repeat_ngram_size=0) == written


@pytest.mark.parametrize("title", ["Great coffee", "Great! Just what I was looking for", "Printer jam. Floor 3"])
def test_titles_stay_as_they_are(title):
    assert finished(title, ended=True) == finished(title, ended=True, source="ok") == title


def test_trimming_never_goes_under_the_callers_minimum():
    assert finished("It rained. They met at", ended=False, minimum=6) == "It rained. They met…"
    assert finished("It rained. They met at", ended=False, minimum=2) == "It rained."


@pytest.mark.parametrize("written", ["Great coffee. " * 12 + "Yes.", "Great coffee. The best in town."])
def test_padding_is_dropped_unless_the_caller_set_a_minimum(written):
    assert finished(written, ended=True, source="Great coffee.") == "Great coffee."
    assert finished(written, ended=True, source="Great coffee.", minimum=5) == written


def test_a_loop_is_cut_to_the_length_of_its_text():
    assert finished("good " * 40, ended=False, source="It was good") == "good good good good…"


def test_a_word_that_the_limit_cut_is_left_out():
    assert finished("They paid $5,000", ended=False, source="They paid $5,000,000 for it.") == "They paid…"


@SEEDED
@given(st.text(st.characters(codec="utf-8", exclude_characters="\ufffd"), min_size=1), st.integers(1, 30))
def test_a_copy_cut_anywhere_holds_only_the_sources_characters_and_fits(text, limit):
    result = finished(ENCODER.plain_ids(text)[:limit], ended=False, source=text, limit=limit)
    assert set(result) <= {*text, " ", "…"}
    assert ENCODER.count_tokens(result.removesuffix("…")) <= limit


@SEEDED
@given(st.text(), st.integers(1, 20))
def test_the_parts_of_any_text_hold_all_of_it_in_order(text, length):
    parts = []

    def summarize(texts):
        parts.extend(texts)
        return iter(parts)

    [digest] = condense([text], length, len, summarize)
    assert "".join("".join(parts).split()) == "".join(text.split())
    assert all(len("".join(each.split())) <= length for each in [*parts, digest])

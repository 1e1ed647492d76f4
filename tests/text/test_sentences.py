import random

import pytest

from ias_hf.text.sentences import ends_with_stop, sentence_spans, split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rained.", "Did it stop?", "No!", "It never did"],
        ["the cat sat.", "the dog ran."],
        ["did it stop?", "it did!", "good."],
        ["Mr. Ode met Dr. Lam, e.g. at noon.", "Both left."],
        ["mr. ode met john f. kennedy in the u.s. capital.", "both left."],
        ["J. A. Smith has a Ph.D. in law.", "She teaches."],
        ["The U.S. Senate met at 9 a.m. on Jan. 5.", "Nobody spoke."],
        ["He moved to the U.S.", "The visa took a year."],
        ["Acme Inc. fell.", "It was bought by Zenith Inc.", "They merged."],
        ["She is No. 1 now.", "He said no.", "Nobody argued."],
        ["It cost $3.50 at example.com in 2019.", "25 were sold."],
        ["It was Bo's.", "Ann didn't.", "Cy did."],
        ['She said "Go home."', "He went (slowly.)", "“Why?”", "Nobody knew."],
        ['"Why?" he asked.', "Yahoo! is old... and slow."],
        ["he said `` go home . ''", "she went ."],
        ["1. Buy milk.", "2. Go home."],
        ["Wait . . .", "It moved."],
        ["Привет, мир.", "Как дела?"],
        ["वह घर गया।", "वह सो गया।"],
    ],
    ids=lambda sentences: sentences[0],
)
def test_sentences_joined_by_spaces_come_apart_again(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_cjk_stops_need_no_space():
    sentences = ["今天天气很好。", "他说：「走吧！」", "你去吗？", "去"]
    assert split_sentences("".join(sentences)) == sentences


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r", " \n\n  ", "\u2028"])
def test_a_line_break_is_a_boundary_even_after_an_abbreviation(line_break):
    assert split_sentences(f"Ask the Dr.{line_break}who knows") == ["Ask the Dr.", "who knows"]


def test_spans_are_offsets_into_the_text():
    assert sentence_spans("  Go on.  Stop.\nEnd ") == [(2, 8), (10, 15), (16, 19)]
    assert sentence_spans("") == sentence_spans(" \n\t") == []


def test_spans_are_ordered_trimmed_and_lose_only_white_space():
    generator = random.Random(0)
    pieces = ["cat", "The", "Mr", "U.S", "3", "''", *".?!…。\"'),", " ", " ", " ", "\n", "\xa0", "\x1c"]
    for _ in range(2000):
        text = "".join(generator.choices(pieces, k=generator.randrange(20)))
        position = 0
        for start, end in sentence_spans(text):
            assert position <= start < end
            assert not text[position:start].strip()
            assert text[start:end] == text[start:end].strip()
            position = end
        assert not text[position:].strip()


@pytest.mark.parametrize("piece", [".", "Mr. ", "a.", "a", ". ", '."', "a    "])
def test_a_very_long_text_without_a_boundary_stays_whole(piece):
    text = piece * 50_000
    assert split_sentences(text) == [text.strip()]


def test_ends_with_stop_looks_past_closing_quotes():
    assert all(map(ends_with_stop, ["Done.", 'He said "go!" ', "好。", "he said `` go . ''"]))
    assert not any(map(ends_with_stop, ["", "Done. And", 'He said "go"', "Then,"]))

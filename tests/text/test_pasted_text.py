"""Text as people paste it gives the sentences of the clean text."""

import textwrap
import time

import pytest

from ias_hf.text.document import read_sentences
from ias_hf.text.reflow import reflow

SENTENCES = [
    "A storm flooded the office of the Tern Bay Ferry Company on Friday, and Dr. Ines Moor of the U.S. Coast Guard "
    "closed the harbour - the first time since 1987.",
    "Engineers worked for eleven hours (approx. two shifts) before the pumps failed.",
    "The youngest of them was 24.",
    '"Nobody was hurt," Captain Olaf Berg told The Island Times.',
    "Repairs will cost $2.5 million, according to the insurer.",
]
CLEAN = " ".join(SENTENCES)
URL = "https://example.com/" + "news/" * 60


def texts(text):
    return [sentence.text for sentence in read_sentences(text)]


def wrap(text, width):
    return textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\n\n", " \n  ", "<br />"])
def test_wrapping_at_any_width_changes_no_sentence(line_end):
    for width in range(1, 170):
        pasted = wrap(CLEAN, width).replace("\n", line_end)
        assert texts(pasted) == SENTENCES, width
        assert reflow(pasted) == CLEAN, width


@pytest.mark.parametrize("long_line", [URL, "This long line was pasted from elsewhere" + " and goes on" * 30 + "."])
def test_a_long_line_beside_wrapped_text_changes_no_sentence(long_line):
    assert texts(f"{long_line}\n{wrap(CLEAN, 50)}") == [long_line, *SENTENCES]
    assert texts(f"{wrap(CLEAN, 50)}\n{long_line}") == [*SENTENCES, long_line]


@pytest.mark.parametrize("hyphen", ["-\n", "-\r\n", "\ufffe", "\xad", "\xad\n"])
def test_words_broken_at_line_ends_are_joined(hyphen):
    pasted = wrap(CLEAN, 45)
    for word in ("Company", "harbour", "Engineers", "according"):
        pasted = pasted.replace(word, word[:3] + hyphen + word[3:])
    assert texts(pasted) == SENTENCES


@pytest.mark.parametrize(
    "word", ["well-known", "anti-French", "COVID-19", "12-hour", "x-ray", "London-based", "face-to-face"]
)
def test_a_real_hyphen_at_a_line_end_stays(word):
    assert texts(f"It was a {word} test.".replace("-", "-\n", 1)) == [f"It was a {word} test."]


def test_the_spelling_elsewhere_decides_a_hyphen():
    assert texts("They will re-\nsign. Both re-sign today.")[0] == "They will re-sign."
    assert texts("It has pre-\nand post-war maps.") == ["It has pre- and post-war maps."]


def test_offsets_point_into_the_string_with_its_markup():
    first, second = "The ﬁrm of Ash &amp; Oak said &quot;no.&quot;", "&Eacute;mile left the of-\nﬁce&#33;"
    text = f"\ufeff {first}&nbsp;{second}<br>"
    assert [(each.text, text[each.start : each.end]) for each in read_sentences(text)] == [
        ('The firm of Ash & Oak said "no."', first),
        ("Émile left the office!", second),
    ]


def test_what_only_looks_like_markup_stays():
    assert texts("Use a<b, R&D and x&notes; daily.") == ["Use a<b, R&D and x&notes; daily."]


def test_headings_items_and_lines_are_paragraphs():
    text = "# Plan\n\nIt has two parts. Both are short.\nThey follow:\n- Buy milk\n• Go home\n1. Sleep\n2. Wake"
    assert [(each.text, each.paragraph) for each in read_sentences(text)] == [
        ("Plan", 0),
        ("It has two parts.", 1),
        ("Both are short.", 1),
        ("They follow:", 2),
        ("Buy milk", 3),
        ("Go home", 4),
        ("Sleep", 5),
        ("Wake", 6),
    ]


@pytest.mark.parametrize("text", ["Bo was aged\n24. He left.", "3. Mai ist ein Montag. Wir kommen."])
def test_a_number_that_starts_a_line_is_not_lost_as_a_bullet(text):
    assert " ".join(texts(text)) == " ".join(text.split())


def test_a_label_that_is_no_speaker_is_not_added_to_later_sentences():
    sentences = read_sentences("Myth: Fog is rare. Records show otherwise.\nMyth: Ferries are slow. Tests say no.")
    assert [each.text for each in sentences[:2]] == ["Myth: Fog is rare.", "Records show otherwise."]
    assert sentences[1].role.name == "DEPENDENT"


def test_a_sign_before_the_number_of_a_lone_line_stays():
    assert texts("- 5 degrees was the lowest reading.") == ["- 5 degrees was the lowest reading."]


def test_every_sentence_of_a_turn_names_its_speaker():
    chat = "Anna: The boat is late. We wait.\nDr. Lam: how long\nAnna: an hour"
    assert texts(chat) == ["Anna: The boat is late.", "Anna: We wait.", "Dr. Lam: how long", "Anna: an hour"]


def test_chinese_is_unwrapped_without_spaces_and_keeps_its_heading_apart():
    sentences = [
        "今天早上港口的雾很大，所以渡轮晚了一个小时才出发。",
        "乘客在码头上喝茶，等了很久。",
        "下午的航班照常。",
    ]
    assert texts(textwrap.fill("".join(sentences), 12)) == sentences
    assert texts("渡轮晚点\n" + "\n".join(sentences)) == ["渡轮晚点", *sentences]


def test_an_underlined_heading_and_table_rows_are_not_joined_to_prose():
    lines = ["Ferry times and fares for the winter", "=" * 36, "| Oslo | 9 | 12 |", "| Bergen | 10 | 14 |"]
    assert texts("\n".join([*lines, wrap(CLEAN, 36)])) == [*lines, *SENTENCES]


@pytest.mark.parametrize("text", ["The board did\nNOT approve it.", "Police did not arrest\nBo Lam on Monday."])
def test_one_sentence_on_two_short_lines_stays_whole(text):
    assert texts(text) == [text.replace("\n", " ")]


def test_an_indented_line_continues_its_item():
    assert texts("- milk from the shop\n  Tern Bay side\n- bread") == ["milk from the shop Tern Bay side", "bread"]


def test_unpunctuated_lines_stay_apart():
    lines = ["are you there", "yes but the train is late again today", "ok see you"]
    assert texts("\n".join(lines)) == lines


@pytest.mark.parametrize(
    "piece",
    ["a", ".", '"', "' ", "\n", "(", "[1]", ". (A", "a\n", "a-\n", "&amp;", "Mr. ", " ", "A: b\n", "1. ", "It "],
)
def test_time_grows_in_proportion_to_length(piece):
    def seconds(count):
        start = time.process_time()
        read_sentences(f"Go.[1] {piece * count}.")
        return time.process_time() - start

    # Twenty times the text would take four hundred times as long if the time were quadratic.
    assert seconds(20_000) < 100 * seconds(1000) + 0.1

"""What holds for any text."""

import re
import textwrap
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from ias_hf.text.document import read_sentences
from ias_hf.text.reflow import reflow

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)

WORDS = ["cat", "The", "not", "No", "Mr", "U.S", "said", "He", "2024", "3.5", "Anna", "Ωμέγα", "天气"]
PUNCTUATION = [*".?!…。\"',:()“”’", ". ", ". ", " ", " ", " ", " ", "\n", "\n\n", "\r\n", "\t", "\xa0"]
TRIMMED = ["But ", " However, ", " (CNN) -- ", ".[7] ", " (left)", "\n# ", "\n- "]
MARKUP = ["&amp;", "&nbsp;", "&#1;", "<br>", "-\n", "\xad", "\ufffe", "ﬁ", "\x1f", "\nBo: ", "\n1. "]


def made_of(pieces):
    return st.lists(st.sampled_from(pieces), max_size=60).map("".join)


def words(text):
    return re.findall(r"\w+", text)


@seeded
@given(st.text() | made_of(WORDS + PUNCTUATION + TRIMMED + MARKUP))
def test_spans_are_ordered_and_disjoint_and_texts_are_one_line(text):
    position = paragraph = 0
    for sentence in read_sentences(text):
        assert position <= sentence.start < sentence.end <= len(text)
        assert sentence.paragraph - paragraph in (0, 1)
        assert sentence.text == " ".join(sentence.text.split()) != ""
        position, paragraph = sentence.end, sentence.paragraph


@seeded
@given(made_of(WORDS + [piece for piece in PUNCTUATION if piece != ":"]))
def test_without_markup_or_trims_only_white_space_differs(text):
    sentences = read_sentences(text)
    for each in sentences:
        assert each.text.replace(" ", "") == "".join(text[each.start : each.end].split())
    assert "".join(each.text for each in sentences).replace(" ", "") == "".join(text.split())


@seeded
@given(made_of([f"{word} " for word in WORDS if word.islower() or not word.isalpha()] + [". ", ". ", "\n"] + TRIMMED))
def test_a_trim_drops_no_word_but_its_own(text):
    for sentence in read_sentences(text):
        written, shown = (Counter(words(each.lower())) for each in (text[sentence.start : sentence.end], sentence.text))
        assert not shown - written
        assert set(written - shown) <= {"but", "however", "cnn", "7", "left", "u", "s"}


subjects = st.sampled_from(["The ferry", "Mr. Ode", "The U.S. Navy", "Captain Ines Moor", "A crew of 24"])
verbs = st.sampled_from(["reached", "did not leave", "sailed - at last - to", "was seen near", "wrote to"])
places = st.sampled_from(["Tern Bay", "the harbour", "St. Olaf (the old port)", "pier No. 5", '"The Narrows" today'])
sentences = st.builds("{} {} {} in the fog{}".format, subjects, verbs, places, st.sampled_from(".?!"))


@seeded
@given(st.lists(sentences, min_size=4, max_size=12), st.integers(1, 100), st.sampled_from(["\n", "\r\n", "\n\n"]))
def test_wrapped_text_gives_the_clean_sentences(clean, width, line_end):
    wrapped = line_end.join(textwrap.wrap(" ".join(clean), width, break_long_words=False))
    assert [sentence.text for sentence in read_sentences(wrapped)] == clean
    assert reflow(wrapped) == " ".join(clean)

import textwrap

import pytest

from ias_hf.evaluation import lead_of_matching_length, lead_sentences, lead_words, lexrank

TEXT = "Dr. Ode came. She sat down. It rained. Nobody left."


def test_lead_sentences_are_one_a_line():
    assert lead_sentences([TEXT, "Short", ""]) == ["Dr. Ode came.\nShe sat down.\nIt rained.", "Short", ""]
    assert lead_sentences([TEXT], 1) == ["Dr. Ode came."]


def test_lead_words_cuts_only_texts_that_are_longer():
    texts = [TEXT, "Just four words here.", "今天天气很好。", ""]
    assert lead_words(texts, 4) == ["Dr. Ode came.\nShe", "Just four words here.", "今天天气", ""]


def test_matching_length_is_the_mean_and_at_least_one_word():
    assert lead_of_matching_length([TEXT, TEXT], ["one", "one two three"]) == ["Dr. Ode", "Dr. Ode"]
    assert lead_of_matching_length([TEXT], [""]) == ["Dr"]


@pytest.mark.parametrize("lead", [lead_sentences, lead_words, lexrank])
@pytest.mark.parametrize("count", [0, -1, 2.5])
def test_a_bad_count_is_refused(lead, count):
    with pytest.raises(ValueError, match=" must be a whole number"):
        lead([TEXT], count)


def test_lead_of_wrapped_text_is_whole_sentences_without_the_heading():
    sentences = [f"The ferry number {number} left the harbour an hour late on Monday." for number in range(5)]
    text = "# Ferries\n\n" + textwrap.fill(" ".join(sentences), 30)
    assert lead_sentences([text]) == ["\n".join(sentences[:3])]
    assert lead_words([text], 14) == [f"{sentences[0]}\nThe ferry"]


def test_lexrank_takes_the_sentence_that_the_others_resemble():
    hub = "Ferries, buses and trains stopped."
    text = f"Cats sleep. Ferries sank. Buses burned. {hub} Trains waited. Dogs bark."
    assert lexrank([text, "", "Short", "Go on. Go on."], 5) == [hub, "", "Short", "Go on."]
    assert lexrank([text], 15) == [text.replace(". ", ".\n")]


def test_lexrank_refuses_a_text_that_would_exhaust_memory():
    with pytest.raises(ValueError, match="at most 10,000 sentences"):
        lexrank([" ".join(f"Row {number} failed." for number in range(10_001))], 50)

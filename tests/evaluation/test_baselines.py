import pytest

from ias_hf.evaluation import lead_of_matching_length, lead_sentences, lead_words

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


@pytest.mark.parametrize("lead", [lead_sentences, lead_words])
@pytest.mark.parametrize("count", [0, -1, 2.5])
def test_a_bad_count_is_refused(lead, count):
    with pytest.raises(ValueError, match="count must be a whole number"):
        lead([TEXT], count)

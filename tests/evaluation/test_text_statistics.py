import random

import pytest

from ias_hf.evaluation import copy_statistics, summary_statistics


def test_the_share_of_distinct_outputs_is_reported():
    assert summary_statistics(["Great taste", "great taste!", "Great taste", "Too sweet"])["distinct"] == 2 / 4


def test_length_and_repetition_are_reported():
    # The first has four trigrams, one of them a repeat. The second shares a trigram only with another summary.
    statistics = summary_statistics(["a b c a b c", "a b c", ""])
    assert (statistics["words"], statistics["repeated_trigrams"]) == (3, 1 / 5)


def test_well_formed_summaries_both_start_and_end_a_sentence():
    summaries = ['"Go," she said.', "25 left.", "今天很好。", "and then left.", "Cut in the", "Cut", "", "so on"]
    statistics = summary_statistics(summaries)
    assert [8 * statistics[name] for name in ("starts_with_capital", "ends_sentence", "well_formed")] == [5, 4, 3]


def test_new_ngrams_are_pooled_and_judged_against_their_own_source():
    statistics = copy_statistics(["A b c x", "d"], ["a b c d", "x"])
    assert statistics["copy_rate"] == 3 / 5
    assert [statistics[f"new_{size}grams"] for size in (1, 2, 3, 4)] == [2 / 5, 1 / 3, 1 / 2, 1]


def test_a_number_must_occur_whole():
    statistics = copy_statistics(["It cost 3.5, not 1,200 or 20."], ["It cost 5.3 in 2020, then 1,200."])
    assert statistics["numbers_in_source"] == pytest.approx(1 / 3)


def test_names_are_capitals_that_the_start_of_a_sentence_does_not_explain():
    # NASA, Ode and Lam are names; "Later" and "I" are not.
    statistics = copy_statistics(["NASA hired Ode. Later I met Lam."], ["Nasa took on Ode's firm in Lambeth."])
    assert statistics["names_in_source"] == pytest.approx(2 / 3)


def test_an_empty_summary_copies_nothing_and_invents_nothing():
    statistics = copy_statistics([""], ["Some text."])
    assert {name for name, share in statistics.items() if share != 0} == {"numbers_in_source", "names_in_source"}


def test_summaries_and_sources_must_pair_up():
    with pytest.raises(ValueError, match="1 summaries and 2 sources"):
        copy_statistics(["a"], ["a", "b"])


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_new_ngrams_equal_a_plain_count_when_sentences_are_copied_and_reordered(size):
    generator = random.Random(0)
    sentences = [" ".join(generator.choices(["ab", "b", "bc", "d", "e", "f", f"x{n}"], k=n % 7 + 1)) for n in range(30)]
    source, summary = "\n".join(sentences[:15]), "\n".join(generator.sample(sentences, 20))
    known, written = (
        [text.split()[at : at + size] for at in range(len(text.split()) - size + 1)] for text in (source, summary)
    )
    expected = sum(ngram not in known for ngram in written) / len(written)
    assert 0 < copy_statistics([summary], [source])[f"new_{size}grams"] == expected

import random
import unicodedata

import numpy as np
import pytest
from rouge_score.rouge_scorer import RougeScorer

from ias_hf.evaluation import ROUGE_KINDS, rouge, rouge_per_pair, rouge_signature, words

VOCABULARY = ["the", "a", "Cats", "cat", "running", "runs", "was", "wa", "dying", "die", "it's", "3.5", "x_y", "--"]


def random_text(generator):
    """Few different words make many tied subsequences, and the longest lines outgrow a 64-bit integer."""
    vocabulary = generator.sample(VOCABULARY, generator.randint(2, len(VOCABULARY)))
    lengths = generator.choices([0, 1, 3, 8, 15, 70], weights=[2, 2, 4, 6, 4, 1], k=generator.randint(1, 4))
    separators = [" ", " ", ". ", ",", "\t", "\r"]
    return "".join(
        "".join(generator.choice(vocabulary) + generator.choice(separators) for _ in range(length)) + "\n"
        for length in lengths
    )


def each_kind(value):
    return pytest.approx(dict.fromkeys(ROUGE_KINDS, value))


@pytest.mark.parametrize("stem", [True, False])
def test_every_pair_equals_rouge_score_on_random_ascii_text(stem):
    generator = random.Random(0)
    predictions = [random_text(generator) for _ in range(400)]
    references = [random_text(generator) for _ in range(80)] * 5
    scorer = RougeScorer(ROUGE_KINDS, use_stemmer=stem)
    expected = list(map(scorer.score, references, predictions))
    for measure, field in [("f1", "fmeasure"), ("recall", "recall"), ("precision", "precision")]:
        scores = rouge_per_pair(predictions, references, measure=measure, stem=stem)
        for kind in ROUGE_KINDS:
            assert scores[kind].tolist() == [getattr(pair[kind], field) for pair in expected]


def test_ascii_and_other_text_are_cut_into_the_same_words():
    text = "".join(f"a{chr(code)}B " for code in range(128))
    assert words.split_words(text + "é") == [*words.split_words(text), "é"]


def test_the_stem_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(words, "_MOST_CACHED_STEMS", 2)
    assert words.split_words("walking talking barking walking", stem=True) == ["walk", "talk", "bark", "walk"]
    assert len(words._STEMS) <= 2


@pytest.mark.parametrize("kind", ROUGE_KINDS)
def test_one_kind_alone_has_the_same_values(kind):
    pair = ["the cat sat. the dog ran off."], ["the dog ran. the cat sat."]
    scores = rouge_per_pair(*pair, kinds=(kind,))
    assert {name: values.tolist() for name, values in scores.items()} == {kind: [rouge(*pair)[kind]]}


def test_several_references_are_averaged_within_their_pair():
    assert rouge(["a b", "a b"], [["a b", "c d", "e f", "g h"], "a b"]) == each_kind((1 / 4 + 1) / 2)


def test_any_ordered_collection_of_texts_is_accepted():
    assert rouge(np.array(["a b", "c d"]), (text for text in ["a b", "e f"])) == each_kind(0.5)


def test_repeating_a_word_earns_one_hit():
    assert rouge(["the the the the the the"], ["the cat sat"])["rougeLsum"] == pytest.approx(2 / 9)


def test_texts_without_words_score_zero_and_stay_in_the_mean():
    assert rouge(["", ".", "the cat sat", "the cat"], ["the cat sat"] * 3 + [""]) == each_kind(1 / 4)


@pytest.mark.parametrize("separator", ["\n", " "])
def test_lsum_ignores_sentence_order_with_or_without_newlines(separator):
    sentences = ["the cat sat.", "the dog ran."]
    scores = rouge([separator.join(sentences)], [separator.join(reversed(sentences))])
    assert (scores["rougeL"], scores["rougeLsum"]) == (0.5, 1.0)


def test_a_text_with_a_newline_is_split_only_there():
    assert rouge(["the cat sat. the dog ran.\n"], ["the dog ran. the cat sat.\n"])["rougeLsum"] == 0.5


def test_stemming_is_the_default_and_is_named():
    assert rouge(["cats running"], ["cat runs"]) == each_kind(1)
    assert rouge(["cats running"], ["cat runs"], stem=False) == each_kind(0)
    assert "Porter stemming" in rouge_signature()
    assert "recall, no stemming" in rouge_signature(measure="recall", stem=False)


def test_the_score_is_the_exact_mean():
    assert rouge(["a b", "c d", "e f"], ["a b"] * 3) == dict.fromkeys(ROUGE_KINDS, 1 / 3)


@pytest.mark.parametrize(
    ("prediction", "reference"),
    [
        ("привет мир", "Привет, мир!"),
        ("今天 天气 很好", "今天天气很好。"),
        ("नमस्ते दुनिया", "नमस्ते दुनिया।"),
        ("Déjà vu", unicodedata.normalize("NFD", "déjà vu")),
    ],
)
def test_the_same_words_score_one_in_any_script(prediction, reference):
    assert rouge([prediction, prediction], [prediction, reference]) == each_kind(1)


@pytest.mark.parametrize(
    ("prediction", "reference", "shared"),
    [
        ("привет мир", "привет дом", 1 / 2),
        ("今天很好", "今天不好", 3 / 4),
        ("GPU很快", "CPU很快", 2 / 3),
        ("काम दिन", "कम दिन", 1 / 2),
        ("año nuevo", "ano nuevo", 1 / 2),
    ],
)
def test_different_words_differ_in_any_script(prediction, reference, shared):
    assert rouge([prediction], [reference])["rouge1"] == pytest.approx(shared)


@pytest.mark.parametrize(
    ("predictions", "references", "error", "message"),
    [
        ("ab", ["a", "b"], TypeError, "predictions must be a list.*single text"),
        (["a", "b"], "ab", TypeError, "references must be a list"),
        ({"a"}, ["a"], TypeError, "not set"),
        (["a", None], ["a", "b"], TypeError, r"predictions\[1\] must be a string, not NoneType"),
        (["a"], [float("nan")], TypeError, r"references\[0\].*not float"),
        (["a"], [["a", 3]], TypeError, r"references\[0\]\[1\] must be a string"),
        (["a", "b"], ["a", []], ValueError, r"references\[1\] is an empty list"),
        (["a", "b"], ["a"], ValueError, "2 predictions and 1 references"),
        ([], [], ValueError, "nothing to score"),
    ],
)
def test_bad_texts_are_named(predictions, references, error, message):
    with pytest.raises(error, match=message):
        rouge(predictions, references)


@pytest.mark.parametrize(("option", "value"), [("measure", "f"), ("kinds", ["rouge3"]), ("kinds", "rougeL")])
def test_bad_options_are_named(option, value):
    with pytest.raises(ValueError, match=f"{option} must be"):
        rouge_per_pair(["a"], ["a"], **{option: value})

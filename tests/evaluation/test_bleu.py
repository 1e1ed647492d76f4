import math
import random

import pytest
import sacrebleu

from ias_hf.evaluation import bleu


def test_each_order_matches_a_hand_calculation():
    brevity = math.exp(1 - 6 / 5)
    precisions = [4 / 5, 3 / 4, 2 / 3, 1 / 2]
    expected = {f"bleu{order}": brevity * math.prod(precisions[:order]) ** (1 / order) for order in (1, 2, 3, 4)}
    assert bleu(["a b c d x"], ["a b c d e f"]) == pytest.approx(expected)


def test_predictions_may_have_different_numbers_of_references():
    assert bleu(["a b c d", "e f g h"], [["w x y z", "a b c d"], "e f g h"])["bleu4"] == 1


def test_a_missing_reference_does_not_lift_the_brevity_penalty():
    assert bleu(["a b", "c"], [["a b", "x y"], "c d e f"])["bleu1"] == pytest.approx(math.exp(1 - 6 / 3))


def test_options_reach_sacrebleu():
    assert bleu(["A b"], ["a b"])["bleu1"] == 1
    assert bleu(["A b"], ["a b"], lowercase=False)["bleu1"] == pytest.approx(1 / 2)
    assert bleu(["今天很好"], ["今天不好"], tokenize="zh")["bleu1"] == pytest.approx(3 / 4)
    with pytest.raises(ValueError, match="tokenize must be one of"):
        bleu(["a"], ["a"], tokenize="words")


def test_empty_predictions_score_zero():
    assert set(bleu([""], ["a b"]).values()) == {0}


@pytest.mark.parametrize("tokenize", ["13a", "intl", "char"])
@pytest.mark.parametrize("count", [1, 3])
def test_random_punctuation_scores_as_sacrebleu_alone_scores_it(tokenize, count):
    generator = random.Random(0)
    pieces = ["Cat", "dog", "1", "2", "&amp;", "<skipped>", *".,-$'", " ", " ", " ", "\n", "\t"]
    predictions, *references = (
        ["".join(generator.choices(pieces, k=30)) for _ in range(200)] for _ in range(1 + count)
    )
    expected = sacrebleu.corpus_bleu(predictions, references, lowercase=True, tokenize=tokenize, force=True)
    scores = bleu(predictions, zip(*references, strict=True), tokenize=tokenize)
    assert scores["bleu4"] == pytest.approx(expected.score / 100, abs=1e-12)

import numpy as np
import pytest
from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from transformers import EvalPrediction, PreTrainedTokenizerFast

from ias_hf.evaluation import rouge_metrics

PREDICTIONS = np.array([[1, 2, -100], [1, 3, 0]])  # "the cat", "the cats"
LABELS = np.array([[1, -100, -100], [1, 2, -100]])  # "the", "the cat"


@pytest.fixture
def tokenizer():
    words = WordLevel({"<pad>": 0, "the": 1, "cat": 2, "cats": 3}, unk_token="<pad>")
    return PreTrainedTokenizerFast(tokenizer_object=Tokenizer(words), pad_token="<pad>")


@pytest.mark.parametrize(
    "output",
    [
        EvalPrediction(PREDICTIONS, LABELS),
        EvalPrediction((PREDICTIONS, np.zeros(2)), LABELS, inputs=LABELS),
        EvalPrediction([PREDICTIONS[:1, :2], PREDICTIONS[1:]], [LABELS[:1], LABELS[1:]]),
        (PREDICTIONS.tolist(), LABELS.tolist()),
    ],
    ids=["arrays", "further outputs", "separate batches", "lists"],
)
def test_padding_in_predictions_and_labels_is_ignored(tokenizer, output):
    scores = {"rouge1": 5 / 6, "rouge2": 1 / 2, "rougeL": 5 / 6, "rougeLsum": 5 / 6}
    statistics = {"words": 2, "repeated_trigrams": 0, "distinct": 1}
    assert rouge_metrics(tokenizer)(output) == pytest.approx(scores | statistics)
    assert (PREDICTIONS[0, 2], LABELS[0, 2]) == (-100, -100), "the caller's arrays stay as they were"


def test_options_reach_rouge(tokenizer):
    compute_metrics = rouge_metrics(tokenizer, measure="recall", stem=False)
    assert compute_metrics(EvalPrediction(PREDICTIONS, LABELS))["rouge1"] == 3 / 4


def test_logits_are_refused_with_the_remedy(tokenizer):
    with pytest.raises(ValueError, match="predict_with_generate=True"):
        rouge_metrics(tokenizer)(EvalPrediction(np.zeros((2, 3, 4)), LABELS))

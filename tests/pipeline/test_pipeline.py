import copy
from concurrent.futures import ThreadPoolExecutor

import datasets
import pytest
import torch
from corpus import meetings
from transformers import AutoTokenizer, GenerationConfig, pipeline
from transformers.pipelines.pt_utils import KeyDataset

from ias_hf import DEFAULT_MODEL
from ias_hf.pipeline.tokenizing import TextEncoder

PAIRS = meetings(7, seed=5)
TEXTS = [text for text, _ in PAIRS]
RESULTS = [{"summary_text": summary} for _, summary in PAIRS]


@pytest.fixture
def summarizer(trained_folder):
    return pipeline("summarization", model=trained_folder, device="cpu")


def sources_read_by(summarizer, monkeypatch):
    batches, read = [], summarizer.model.encode
    monkeypatch.setattr(summarizer.model, "encode", lambda ids, *a, **k: batches.append(ids) or read(ids, *a, **k))
    return batches


def test_results_have_the_shapes_of_transformers_4(summarizer):
    assert summarizer(TEXTS[0]) == RESULTS[:1]
    assert summarizer(TEXTS) == summarizer(tuple(TEXTS), return_text=True) == RESULTS
    assert summarizer([]) == []
    assert [len(each) for each in summarizer(TEXTS, num_return_sequences=2)] == [2] * 7
    assert summarizer(TEXTS[0], num_return_sequences=2)[0] == RESULTS[0]


def test_datasets_and_generators(summarizer):
    dataset = datasets.Dataset.from_dict({"text": TEXTS})
    assert summarizer(dataset["text"]) == RESULTS
    assert list(summarizer(KeyDataset(dataset, "text"), batch_size=3)) == [[each] for each in RESULTS]
    assert list(summarizer(text for text in TEXTS)) == [[each] for each in RESULTS]


def test_token_ids_are_those_of_each_text_alone(summarizer):
    for text, result in zip(TEXTS, summarizer(TEXTS, return_tensors=True), strict=True):
        alone = summarizer.model.generate(**summarizer.tokenizer(text, return_tensors="pt"), num_beams=4)
        assert torch.equal(result["summary_token_ids"], alone[0])


def test_unseen_names_keep_their_identity(summarizer):
    texts = ["At the market, Zyxqo met Blive.", "At the bridge, Blive met Wukj."]
    assert summarizer(texts) == [{"summary_text": "Zyxqo met Blive."}, {"summary_text": "Blive met Wukj."}]


def test_batches_keep_order_and_equal_single_texts(summarizer, monkeypatch):
    singly = [summarizer(text, num_beams=4)[0] for text in TEXTS]
    batches = sources_read_by(summarizer, monkeypatch)
    assert summarizer(TEXTS, batch_size=3, num_beams=4) == singly
    assert [len(batch) for batch in batches] == [3, 3, 1]


def test_empty_texts_give_empty_summaries_in_place(summarizer):
    empty = {"summary_text": ""}
    assert summarizer(["", "  ", TEXTS[0], None, float("nan")]) == [empty, empty, RESULTS[0], empty, empty]


@pytest.mark.parametrize(
    ("inputs", "named"), [(5, "int"), ({"text": "a"}, "dict"), (b"a", "bytes"), (["a", 5], "Row 1")]
)
def test_other_input_is_a_type_error(summarizer, inputs, named):
    with pytest.raises(TypeError, match=named):
        summarizer(inputs)


def test_nothing_is_cut_unless_asked(summarizer, monkeypatch):
    text, batches = " ".join(["It rained."] * 100), sources_read_by(summarizer, monkeypatch)
    summarizer.tokenizer.model_max_length = 40
    for options in ({}, {"truncation": "do_not_truncate"}, {"truncation": True}, {"max_source_length": 25}):
        summarizer(text, max_new_tokens=2, **options)
    whole = len(summarizer.tokenizer(text)["input_ids"])
    assert [batch.shape[1] for batch in batches] == [whole, whole, 40, 25]
    assert batches[3][0].tolist() == summarizer.tokenizer(text, truncation=True, max_length=25)["input_ids"]


@pytest.mark.parametrize("side", ["right", "left"])
def test_a_cut_text_has_the_tokens_that_cutting_the_whole_would_give(side):
    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_MODEL, truncation_side=side)
    texts = [
        "It rained  on \n Zyxqo's hat. " * 90,
        "international government " * 90,
        "x" * 900,
        "a" + " " * 900 + "b",
        "",
    ]
    for limit in (2, 9, 40, 150):
        expected = tokenizer(texts, truncation=True, max_length=limit)["input_ids"]
        assert [encoding.ids for encoding in TextEncoder(tokenizer).encode(texts, limit)] == expected


def test_a_long_text_does_not_pad_short_ones(summarizer, monkeypatch):
    batches = sources_read_by(summarizer, monkeypatch)
    summarizer([*TEXTS, "It rained. " * 300], max_new_tokens=2)
    assert [len(batch) for batch in batches] == [1, 7]


def test_a_stop_sequence_ends_the_summary(summarizer):
    assert summarizer("At the market, Zyxqo met Blive.", stop_sequence="met") == [{"summary_text": "Zyxqo met"}]
    assert summarizer(TEXTS[0], stop_sequence="harbour") == RESULTS[:1]  # the model's own end token still counts
    [result] = summarizer(TEXTS[0], stop_sequence=".", return_tensors=True)
    assert summarizer.tokenizer.decode(result["summary_token_ids"][-1]) == "."
    with pytest.raises(ValueError, match="stop_sequence"):
        summarizer(TEXTS[0], stop_sequence="")


@pytest.mark.parametrize("built_with", [{}, {"max_new_tokens": 2}, {"max_length": 3}])
@pytest.mark.parametrize(
    "options", [{"max_length": 5}, {"max_new_tokens": 4}, {"generation_config": GenerationConfig(max_length=5)}]
)
def test_the_calls_length_wins_without_a_warning(trained_folder, built_with, options, transformers_log):
    summarizer = pipeline("summarization", model=trained_folder, device="cpu", **built_with)
    summarizer.model.text_tokenizer = None  # so that the limit may fall inside a word
    [result] = summarizer(TEXTS[0], return_tensors=True, **options)
    assert len(result["summary_token_ids"]) == 5
    assert not [message for message in transformers_log if "length" in message]


def test_eight_threads_give_the_serial_results_and_change_nothing(summarizer):
    def state():
        model, tokenizer = summarizer.model, summarizer.tokenizer
        weights = {name: value.tolist() for name, value in model.state_dict().items()}
        return model.config.to_dict(), model.generation_config.to_dict(), tokenizer.backend_tokenizer.to_str(), weights

    options = [
        {},
        {"num_beams": 1, "num_iterations": 1},
        {"max_source_length": 8},
        {"max_source_length": 12, "num_iterations": 3},
        {"max_length": 4},
        {"min_new_tokens": 15, "max_new_tokens": 18, "no_repeat_ngram_size": 2},
        {"repetition_penalty": 2.0, "max_new_tokens": 9},
        {"num_return_sequences": 2, "batch_size": 2},
    ]
    options = [{"max_length": 20, **each} if "max_new_tokens" not in each else each for each in options]
    summarizer.tokenizer(TEXTS, truncation=True, max_length=3, padding=True)  # leaves state in the tokenizer
    before = copy.deepcopy(state())
    serial = [summarizer(TEXTS, **each) for each in options]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda each: summarizer(TEXTS, **each), options * 4)) == serial * 4
    assert serial[0] == RESULTS
    assert state() == before

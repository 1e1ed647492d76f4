from itertools import islice

import pytest
from corpus import meetings, small_model, tokenizer_for

from ias_hf import IASConfig, SummarizationPipeline
from ias_hf.data import InputError, Pair
from ias_hf.training.fit import FitOptions
from ias_hf.training.fit.batches import PairEncoder, training_batches
from ias_hf.training.fit.settings import derive_settings

TOKENIZER = tokenizer_for(meetings(200))
CONFIG = IASConfig.from_preset("ias-small", tokenizer=TOKENIZER)
ENCODER = PairEncoder(TOKENIZER, CONFIG, 100, 30)


def as_pairs(rows):
    return [Pair(text, [summary], position) for position, (text, summary) in enumerate(rows)]


def decoded(batches):
    return [TOKENIZER.batch_decode(batch["input_ids"], skip_special_tokens=True) for batch in batches]


def test_each_epoch_holds_every_pair_once_in_a_new_order():
    rows = meetings(101)
    batches = decoded(islice(training_batches(as_pairs(rows), ENCODER, 2, seed=0), 102))
    first, second = sum(batches[:51], []), sum(batches[51:], [])
    assert sorted(first) == sorted(second) == sorted(text for text, _ in rows)
    assert first != second


@pytest.mark.parametrize("step", [1, 32, 40, 51, 90])
def test_batches_can_start_at_any_step(step):
    pairs = as_pairs(meetings(101))
    unbroken = islice(training_batches(pairs, ENCODER, 2, seed=3), step, step + 40)
    assert decoded(islice(training_batches(pairs, ENCODER, 2, seed=3, first_step=step), 40)) == decoded(unbroken)


@pytest.mark.parametrize("reflow_text", [False, True])
def test_training_sees_the_ids_that_the_pipeline_gives_the_model(reflow_text):
    text = "A headline\n\nAt the market, Ann met\nbob </s> and   it rained."
    model, seen = small_model(TOKENIZER, reflow_text=reflow_text), []
    model.embeddings.register_forward_pre_hook(lambda _, ids: seen.append(ids[0]))
    SummarizationPipeline(model=model, tokenizer=TOKENIZER, device="cpu")(text, max_new_tokens=1)
    [(source, _)] = PairEncoder(TOKENIZER, model.config, 100, 30).encode(as_pairs([(text, "Ann")]))
    assert source.tolist() == seen[0][0].tolist()


def test_a_cut_source_ends_but_a_cut_summary_does_not():
    [(source, summary)] = PairEncoder(TOKENIZER, CONFIG, 6, 4).encode(as_pairs([("met " * 20, "met " * 20)]))
    assert (len(source), len(summary)) == (6, 4)
    assert source[-1] == CONFIG.eos_token_id and CONFIG.eos_token_id not in summary
    assert TOKENIZER.backend_tokenizer.truncation is None


def test_lengths_follow_the_usual_pair_and_not_an_outlier():
    rows = [("met " * 48 + "met", "the market met the")] * 300 + [("met " * 5000, "met " * 500)]
    settings = derive_settings(as_pairs(rows), TOKENIZER, CONFIG, FitOptions())
    assert (settings.max_source_length, settings.max_summary_length) == (60, 6)  # a fifth over 50 and 5 tokens
    assert settings.share_of_texts_cut == 1 / 301
    assert not any(name.startswith("min") for name in settings.search)


@pytest.mark.parametrize(
    ("summary", "size"), [("the market met", 2), ("the market met the market", 3), ("met " * 9, 0)]
)
def test_only_repeats_that_references_avoid_are_forbidden(summary, size):
    settings = derive_settings(as_pairs([("It rained.", summary)] * 10), TOKENIZER, CONFIG, FitOptions())
    assert settings.search["no_repeat_ngram_size"] == size


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"max_minutes": 0}, "--max-minutes"),
        ({"max_minutes": float("nan")}, "--max-minutes"),
        ({"dropout": 1}, "--dropout"),
        ({"seed": -1}, "--seed"),
        ({"preset": "large"}, "ias-small"),
        ({"preset": "ias", "model": "folder"}, "only one"),
    ],
)
def test_impossible_options_are_named(options, named):
    with pytest.raises(InputError, match=named):
        FitOptions(**options)

"""Any text gets a sensible answer from the pipeline. The bundled model's exact words are never pinned."""

import numpy as np
import pandas
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from prose import ARTICLE, KEY_PASSAGE, filler, summary
from transformers import (
    AutoModel,
    AutoTokenizer,
    BartConfig,
    BartForConditionalGeneration,
    GenerationConfig,
    T5Tokenizer,
    pipeline,
)

import ias_hf
from ias_hf.pipeline import batching
from ias_hf.pipeline.tokenizing import TextEncoder
from ias_hf.text.sentences import ends_with_stop

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=25)
ANY_TEXT = st.text(st.characters(exclude_categories=()), max_size=60)
SCRIPTS = st.lists(
    st.sampled_from(
        ["Zürich", "Москве", "будет", "今天天气", "。", "👍🏽", "👩‍🚀", "e\u0301", "</s>", "<pad>", "The", "met", "."]
    ),
    max_size=12,
).map(" ".join)


@pytest.fixture(scope="module")
def summarizer():
    """The bundled decoder alone, as in a model that has no sentence pointer."""
    model = AutoModel.from_pretrained(ias_hf.DEFAULT_MODEL, use_sentence_pointer=False, rewrite=True)
    return pipeline(
        "summarization", model=model, tokenizer=AutoTokenizer.from_pretrained(ias_hf.DEFAULT_MODEL), device="cpu"
    )


@pytest.fixture
def bart(summarizer):
    """An untrained BART with 64 positions, which never ends before it has to."""
    torch.manual_seed(0)
    layers = {
        f"{side}_{size}": 1 for side in ("encoder", "decoder") for size in ("layers", "attention_heads", "ffn_dim")
    }
    special = {"pad_token_id": 0, "eos_token_id": 1, "decoder_start_token_id": 1, "forced_eos_token_id": 1}
    config = BartConfig(
        vocab_size=len(summarizer.tokenizer), d_model=4, max_position_embeddings=64, **layers, **special
    )
    model = BartForConditionalGeneration(config)
    model.generation_config.update(max_length=6, num_beams=1)
    return pipeline("summarization", model=model, tokenizer=summarizer.tokenizer, device="cpu")


def spy_on_reading(summarizer, monkeypatch, written=None):
    """Record every source that the model is given. With `written`, a stand-in for the search writes those tokens."""
    sources, generate = [], summarizer.model.generate

    def spy(input_ids, attention_mask, **options):
        sources.extend(ids[mask.bool()].tolist() for ids, mask in zip(input_ids, attention_mask, strict=True))
        if written is None:
            return generate(input_ids=input_ids, attention_mask=attention_mask, **options)
        return torch.tensor([[0, *written]] * len(input_ids))

    monkeypatch.setattr(summarizer.model, "generate", spy)
    return sources


def test_every_mark_of_a_missing_text_gives_an_empty_summary(summarizer):
    missing = ["\ufeff", "\u3000\n", pandas.NA, np.float32("nan"), "\ud83d"]
    assert summarizer(missing) == [{"summary_text": ""}] * 5


def test_a_bad_item_is_named_by_its_row_in_the_whole_stream(summarizer):
    with pytest.raises(TypeError, match="Row 1500 is a list"):
        list(summarizer(iter([""] * 1500 + [["a"]])))


def test_a_window_of_long_texts_holds_few(monkeypatch):
    monkeypatch.setattr(batching, "_WINDOW_CHARACTERS", 10)
    assert [len(window) for window in batching.windows(["abcd"] * 7)] == [3, 3, 1]


def test_a_default_minimum_yields_to_a_short_text_in_any_batch(summarizer, monkeypatch):
    monkeypatch.setattr(summarizer.model.generation_config, "min_length", 100)
    results = summarizer(["Great coffee.", ARTICLE], return_tensors=True)
    short, long = (len(result["summary_token_ids"]) for result in results)
    assert short < 20
    assert long >= 100


@pytest.mark.parametrize(
    "options", [{"min_new_tokens": 35}, {"min_length": 36}, {"generation_config": GenerationConfig(min_new_tokens=35)}]
)
def test_the_callers_minimum_is_honoured(summarizer, options):
    assert len(summarizer.tokenizer.tokenize(summary(summarizer, "Great coffee.", **options))) >= 33


def test_the_callers_minimum_outranks_a_default_limit(summarizer):
    assert len(summarizer(ARTICLE, min_new_tokens=150, num_beams=1, return_tensors=True)[0]["summary_token_ids"]) > 150


def test_the_callers_limit_outranks_a_default_minimum(summarizer, monkeypatch):
    text = "Great coffee." + "\n" * 200 + "Really."
    monkeypatch.setattr(summarizer.model.config, "reflow_text", False)
    monkeypatch.setattr(summarizer.model.generation_config, "min_length", 40)
    given = []
    monkeypatch.setattr(summarizer.model, "generate", lambda **options: given.append(options) or torch.tensor([[0, 1]]))
    summarizer(text, max_length=20)
    summarizer(text, max_length=60)
    assert [options.get("min_length") for options in given] == [1, None]


def test_a_limit_ends_the_summary_at_a_sentence(summarizer):
    cuts = [summary(summarizer, ARTICLE, max_new_tokens=limit, whole_sentences=False) for limit in (40, 41)]
    assert not all(map(ends_with_stop, cuts))
    for limit, cut in zip((40, 41), cuts, strict=True):
        whole = summary(summarizer, ARTICLE, max_new_tokens=limit)
        assert ends_with_stop(whole)
        assert cut.startswith(whole)


@pytest.mark.parametrize("at", [0, 2117, 4200])
def test_a_key_passage_is_found_anywhere_in_50_000_words(summarizer, at):
    sentences = filler(4200)
    sentences.insert(at, KEY_PASSAGE)
    result = summary(summarizer, " ".join(sentences))
    assert any(word in result for word in ("barrier", "gates", "flood"))
    assert "as usual" not in result


@pytest.mark.parametrize("body", [" ".join(filler(420)), "word " * 5000, "字" * 5000, "x" * 40_000], ids=len)
def test_all_of_a_long_text_is_read_in_bounded_parts(summarizer, monkeypatch, body):
    text, sources = f"{body} The marker is Zanzibar.", spy_on_reading(summarizer, monkeypatch, [1])
    summarizer(text)
    *parts, _digest = summarizer.tokenizer.batch_decode(sources, skip_special_tokens=True)
    assert sorted("".join(parts).replace(" ", "")) == sorted(text.replace(" ", ""))
    assert max(map(len, sources)) < 1100

    sources.clear()
    summarizer(text, truncation=True)
    assert sources == [summarizer.tokenizer(text, truncation=True, max_length=4096)["input_ids"]]


def test_an_ordinary_article_is_read_once_and_whole(summarizer, monkeypatch):
    text, sources = " ".join(filler(130)), spy_on_reading(summarizer, monkeypatch, [1])
    summarizer(text)
    assert sources == [summarizer.tokenizer(text)["input_ids"]]
    assert len(sources[0]) > 1800


def test_long_texts_do_not_depend_on_their_batch(summarizer):
    texts = [" ".join([*filler(200), KEY_PASSAGE]), "Great coffee.", " ".join([ARTICLE[900:], *filler(200)])]
    assert summarizer(texts) == [summarizer(text)[0] for text in texts]


@pytest.mark.parametrize("options", [{}, {"truncation": True}, {"max_source_length": 500}])
def test_a_model_is_never_given_more_than_its_positions(bart, monkeypatch, options):
    sources = spy_on_reading(bart, monkeypatch)
    assert len(bart(KEY_PASSAGE, **options)) == 1
    assert max(map(len, sources)) <= 64
    assert ("18 months" in " ".join(bart.tokenizer.batch_decode(sources))) == (not options)


def test_a_literal_special_token_is_text(summarizer):
    text = "The tags </s> and <pad> are text."
    [source] = summarizer.preprocess([text])
    assert summarizer.tokenizer.decode(source.ids, skip_special_tokens=True) == text


def test_a_literal_special_token_is_text_to_t5_too():
    t5 = T5Tokenizer(vocab=[("<pad>", 0), ("</s>", 0), ("<unk>", 0), *((each, -1) for each in "▁</>spad")], extra_ids=0)
    *ids, end = TextEncoder(t5).encode(["a </s> <pad>"])[0].ids
    assert end == t5.eos_token_id
    assert not {t5.eos_token_id, t5.pad_token_id} & set(ids)


@SEEDED
@given(st.lists(ANY_TEXT | SCRIPTS, min_size=1, max_size=3))
def test_any_unicode_gives_whole_characters_whatever_its_batch(summarizer, texts):
    results = summarizer(texts, max_new_tokens=24)
    assert results[0] == summarizer(texts[0], max_new_tokens=24)[0]
    for text, result in zip(texts, results, strict=True):
        written = result["summary_text"]
        written.encode("utf-8")
        assert "\ufffd" not in written or "\ufffd" in text
        assert text.strip() or not written
        unknown = {each for each in written if "\ufffd" in summarizer.tokenizer.decode(_first_token(summarizer, each))}
        assert unknown <= {*batching.as_text(text, 0), "…"}


def _first_token(summarizer, character):
    """The first token of the character in the middle of a word."""
    return summarizer.tokenizer(f"0{character}", add_special_tokens=False)["input_ids"][1:2]

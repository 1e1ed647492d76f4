"""What transformers, and the libraries on top of it, expect of a pipeline."""

import itertools

import pytest
import torch
from prose import ARTICLE, filler, summary
from transformers import (
    AutoTokenizer,
    BertConfig,
    ByT5Tokenizer,
    EncoderDecoderConfig,
    EncoderDecoderModel,
    MBart50Tokenizer,
    T5Config,
    T5ForConditionalGeneration,
    pipeline,
)

from ias_hf import DEFAULT_MODEL
from ias_hf.pipeline import batching
from ias_hf.pipeline.tokenizing import TextEncoder


@pytest.fixture(scope="module")
def summarizer(sentence_folder):
    return pipeline("summarization", model=sentence_folder, device="cpu", framework="pt")


def test_a_dataset_that_never_raises_gives_as_many_results_as_its_length(summarizer):
    class Notes(torch.utils.data.Dataset):
        def __len__(self):
            return 3

        def __getitem__(self, at):
            return f"Note {at} is short."

    results = summarizer(Notes())
    assert len(results) == 3
    assert list(results) == [[{"summary_text": f"Note {at} is short."}] for at in range(3)]


@pytest.mark.parametrize(("batch_size", "read"), [(1, [1, 2, 3]), (2, [2, 2, 4]), (None, [1, 5, 5])])
def test_a_generator_is_read_only_a_batch_ahead(summarizer, batch_size, read):
    taken = []
    results = summarizer((taken.append(at) or "It rained." for at in itertools.count()), batch_size=batch_size)
    assert [len(taken) for _ in itertools.islice(results, 3)] == read


def test_a_transformers_without_the_pipelines_helpers_names_the_version_needed(sentence_folder, monkeypatch):
    monkeypatch.delattr("transformers.Pipeline._prepare_generate_kwargs")
    with pytest.raises(ImportError, match="transformers 5.24 or later"):
        pipeline("summarization", model=sentence_folder, device="cpu")


def test_embeddings_are_refused_but_peft_may_pass_none(summarizer):
    batch = summarizer.tokenizer(["It rained."], text_target=["Rain."], return_tensors="pt")
    assert summarizer.model(**batch, inputs_embeds=None, decoder_inputs_embeds=None).loss > 0
    with pytest.raises(ValueError, match="inputs_embeds"):
        summarizer.model(labels=batch["labels"], inputs_embeds=torch.zeros(1, 3, 128))


def test_another_framework_is_refused(sentence_folder):
    with pytest.raises(ValueError, match="framework"):
        pipeline("summarization", model=sentence_folder, framework="tf")


def test_apples_gpu_is_not_picked_unasked(sentence_folder, monkeypatch):
    monkeypatch.setattr("transformers.pipelines.base.is_torch_mps_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert pipeline("summarization", model=sentence_folder).device.type == "cpu"


def test_a_text_past_the_limit_is_refused_by_its_row(summarizer):
    with pytest.raises(ValueError, match="Text 1 .*limit of 20,000,000"):
        summarizer(["Short.", "a" * (batching.MAX_CHARACTERS + 1)])


@pytest.mark.parametrize("character", ["a", "字"])
@pytest.mark.parametrize("rewrite", [False, True])
def test_truncation_tokenizes_little_more_than_it_keeps(summarizer, character, rewrite, monkeypatch):
    sizes, encode = [], TextEncoder._encode
    monkeypatch.setattr(
        TextEncoder, "_encode", lambda self, texts, *a: sizes.extend(map(len, texts)) or encode(self, texts, *a)
    )
    summarizer("It rained. " * 200 + character * 2_000_000, max_source_length=900, max_new_tokens=9, rewrite=rewrite)
    assert 0 < max(sizes) < 50_000


def test_a_tokenizer_written_in_python_works_on_any_length():
    torch.manual_seed(0)
    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 1}
    model = T5ForConditionalGeneration(T5Config(vocab_size=384, decoder_start_token_id=0, **sizes))
    summarizer = pipeline("summarization", model=model, tokenizer=ByT5Tokenizer(), device="cpu")
    assert summarizer.preprocess(["Héllo"])[0].ids == ByT5Tokenizer()("Héllo")["input_ids"]
    assert len(summarizer.preprocess([ARTICLE], max_source_length=30)[0].ids) == 30
    assert len(summarizer(["Héllo", ARTICLE], max_new_tokens=3, stop_sequence=".")) == 2


def test_bert2bert_with_its_end_token_in_the_generation_config_reads_a_long_text():
    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_MODEL)
    sizes = {"hidden_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 4}
    halves = [BertConfig(vocab_size=len(tokenizer), max_position_embeddings=64, **sizes) for _ in range(2)]
    model = EncoderDecoderModel(EncoderDecoderConfig.from_encoder_decoder_configs(*halves))
    model.generation_config.update(decoder_start_token_id=0, eos_token_id=1, pad_token_id=0)
    summarizer = pipeline("summarization", model=model, tokenizer=tokenizer, device="cpu")
    [result] = summarizer(" ".join(filler(8)), max_new_tokens=3, stop_sequence=".", return_tensors=True)
    assert 1 < len(result["summary_token_ids"]) <= 4


def test_a_source_language_set_later_is_used(summarizer, monkeypatch):
    tokenizer = MBart50Tokenizer(src_lang="en_XX")
    monkeypatch.setattr(summarizer, "tokenizer", tokenizer)
    before = summarizer.text_encoder.encode(["a"])[0].ids
    tokenizer.src_lang = "fr_XX"
    assert before != summarizer.text_encoder.encode(["a"])[0].ids == tokenizer("a")["input_ids"]


@pytest.mark.parametrize("text", ["No one was hurt in the crash.", "Not approved.", "Cannot log in.", "AWFUL", "Да."])
def test_rewriting_returns_a_short_text_as_it_is(summarizer, text):
    assert summary(summarizer, text, rewrite=True) == text


@pytest.mark.parametrize(
    "sentence",
    [
        "Старый мост закроют в мае на долгий ремонт, а паромы будут ходить чаще обычного. ",
        "Die alte Brücke wird im Mai gesperrt, weil sie dringend erneuert werden muss, und niemand freut sich. ",
        "橋は五月に閉鎖されます。修理には九百万円かかります。",
    ],
)
def test_rewriting_refuses_a_language_that_the_model_does_not_know(summarizer, sentence):
    with pytest.raises(ValueError, match="Text 1 is in a language"):
        summarizer([ARTICLE, sentence * 2], rewrite=True)


def test_a_long_text_is_rewritten_from_the_sentences_that_the_pointer_chose(summarizer):
    text = " ".join(filler(600))
    trace = summarizer.trace(text, rewrite=True)
    assert trace.source.text == summary(summarizer, text, max_words=250)
    assert trace.source.text == " ".join(text[start:end] for start, end in trace.spans)

"""Which grain a call gets, and the sentence grain through `generate`."""

import copy
import itertools

import pytest
import torch
from prose import ARTICLE, chosen, filler, summary
from tiny import tiny_model
from transformers import AutoModel, GenerationConfig, StoppingCriteriaList, TextIteratorStreamer, pipeline

from ias_hf.text.document import read_sentences


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_length": 130, "min_length": 30, "do_sample": False},
        {"num_beams": 4, "length_penalty": 2.0, "no_repeat_ngram_size": 3, "early_stopping": True},
        {"generation_config": GenerationConfig(max_new_tokens=60)},
        {"repetition_penalty": 1.0, "bad_words_ids": None},
        {"num_sentences": 2},
    ],
)
def test_generate_and_the_pipeline_choose_the_same_sentences(summarizer, options):
    assert not summarizer.rewrites(**options)
    texts, tokenizer = [ARTICLE, "Not approved.", ARTICLE[300:]], summarizer.tokenizer
    for side in ("left", "right"):
        batch = tokenizer(texts, padding=True, padding_side=side, return_tensors="pt")
        written = tokenizer.batch_decode(summarizer.model.generate(**batch, **options), skip_special_tokens=True)
        assert written == [each["summary_text"] for each in summarizer(texts, **options)]


@pytest.mark.parametrize(
    "options",
    [{"bad_words_ids": [[9]]}, {"repetition_penalty": 1.5}, {"stop_sequence": "."}, {"whole_sentences": False}],
)
def test_an_option_about_words_selects_rewriting_and_is_an_error_beside_sentences(summarizer, options):
    assert summary(summarizer, ARTICLE, **options) == summary(summarizer, ARTICLE, rewrite=True, **options)
    for other in ({"rewrite": False}, {"max_words": 30}, {"return_sources": True}):
        with pytest.raises(ValueError, match=f"word by word, and {next(iter(other))}"):
            summarizer(ARTICLE, **options, **other)


def test_a_misspelt_option_is_an_error(summarizer):
    with pytest.raises(ValueError, match="max_word"):
        summarizer(ARTICLE, max_word=30)


def test_a_model_without_a_pointer_rewrites_and_refuses_lengths_in_words():
    model, ids = tiny_model(), torch.tensor([[5, 6, 1]])
    assert torch.equal(model.generate(ids, rewrite=True, max_length=9), model.generate(ids, max_length=9))
    with pytest.raises(ValueError, match="max_words needs a model that chooses sentences"):
        model.generate(ids, max_words=5)


def test_a_decoder_that_was_never_trained_does_not_write(summarizer, monkeypatch):
    monkeypatch.setattr(summarizer.model.config, "can_rewrite", False)
    with pytest.raises(ValueError, match="learned only to choose sentences"):
        summarizer(ARTICLE, rewrite=True)


def test_a_limit_set_on_the_model_applies_but_the_rewriters_own_does_not(sentence_folder):
    summarizer, text = pipeline("summarization", model=sentence_folder, device="cpu"), " ".join(filler(2000))
    assert len(summarizer.tokenizer.tokenize(summary(summarizer, text))) > summarizer.model.generation_config.max_length
    summarizer.model.generation_config.max_length = 40
    assert len(summarizer.tokenizer.tokenize(summary(summarizer, text))) < 40


def test_a_calls_length_replaces_the_pipelines(sentence_folder):
    summarizer = pipeline("summarization", model=sentence_folder, device="cpu", num_sentences=1)
    assert len(chosen(summarizer, ARTICLE)) == 1
    assert len(chosen(summarizer, ARTICLE, max_words=150)) > 2
    assert summarizer.rewrites(rewrite=True)
    assert not pipeline("summarization", model=sentence_folder, device="cpu", rewrite=True).rewrites(max_words=9)


def test_a_callers_generation_config_applies_even_where_it_equals_the_rewriters(summarizer):
    written = summary(summarizer, " ".join(filler(2000)), generation_config=GenerationConfig(max_length=129))
    assert len(summarizer.tokenizer.tokenize(written)) < 128


def test_a_copy_of_the_model_keeps_a_literal_end_token_as_text(summarizer):
    batch = summarizer.tokenizer("The tag </s> is text.", return_tensors="pt")
    assert copy.deepcopy(summarizer.model).generate(**batch)[0, 1:].tolist() == batch["input_ids"][0].tolist()


def test_beams_are_different_sets_and_find_every_set_there_is(summarizer):
    sentences = filler(4)
    results = summarizer(" ".join(sentences), num_sentences=2, num_beams=8, num_return_sequences=8, return_sources=True)
    assert sorted(tuple(each["sentences"]) for each in results[:6]) == sorted(itertools.combinations(sentences, 2))
    assert results[6:] == results[:1] * 2


def test_a_length_penalty_steers_the_beams(summarizer):
    short, long = (summary(summarizer, ARTICLE, num_beams=8, length_penalty=each) for each in (-200.0, 200.0))
    assert len(short.split()) < len(long.split())


def test_sampling_varies_and_top_k_of_one_does_not(summarizer):
    torch.manual_seed(0)
    sampling = {"do_sample": True, "temperature": 5.0, "num_return_sequences": 6}
    assert len({each["summary_text"] for each in summarizer(ARTICLE, **sampling)}) > 1
    assert summarizer(ARTICLE, **sampling, top_k=1) == summarizer(ARTICLE) * 6


def test_chosen_sentences_share_no_blocked_ngram(summarizer):
    text = " ".join(filler(30))  # all of which end alike
    assert len(chosen(summarizer, text, num_sentences=3, no_repeat_ngram_size=4)) == 1
    assert len(chosen(summarizer, text, num_sentences=3, no_repeat_ngram_size=9)) == 3


def test_each_draft_attends_to_the_source_tokens_of_its_sentences(summarizer):
    tokenizer, text = summarizer.tokenizer, " ".join(filler(20))
    batch = tokenizer([text, text + " " + text], padding=True, padding_side="left", return_tensors="pt")
    output = summarizer.model.generate(**batch, num_iterations=3, num_sentences=2, output_drafts=True)
    assert len(output.drafts) == 3
    assert torch.equal(output.drafts[-1].sequences, output.sequences)
    for sequences, attention, copied in output.drafts:
        written = tokenizer.decode(sequences[0], skip_special_tokens=True)
        assert tokenizer.decode(batch["input_ids"][0, attention[0].any(dim=0)]) == written
        assert tokenizer.decode(batch["input_ids"][0, attention[0, 0] > 0]) == read_sentences(written)[0].text
        torch.testing.assert_close(attention.sum(dim=-1), copied)


@pytest.mark.parametrize(
    ("text", "rewrite"), [(ARTICLE, None), (ARTICLE, True), ("Not approved.", True), ("", None)], ids=range(4)
)
def test_streaming_as_langchain_does_gives_the_summary(summarizer, text, rewrite):
    streamer = TextIteratorStreamer(summarizer.tokenizer, skip_prompt=True, skip_special_tokens=True, timeout=5)
    never = StoppingCriteriaList([lambda ids, scores: False])
    [result] = summarizer(text_inputs=text, streamer=streamer, stopping_criteria=never, rewrite=rewrite)
    assert "".join(streamer) == result["summary_text"] == summary(summarizer, text, rewrite=rewrite, num_beams=1)


def test_a_stopping_criterion_ends_the_summary_with_a_whole_sentence(summarizer):
    sentences = chosen(summarizer, ARTICLE, num_sentences=4)
    inside_second = len(summarizer.tokenizer.tokenize(sentences[0])) + 3
    criteria = StoppingCriteriaList([lambda ids, scores: ids.shape[1] == inside_second])
    assert chosen(summarizer, ARTICLE, num_sentences=4, stopping_criteria=criteria) == sentences[:2]


def test_a_model_saved_alone_still_finds_sentences(summarizer, tmp_path):
    summarizer.model.save_pretrained(tmp_path)
    batch = summarizer.tokenizer(ARTICLE, return_tensors="pt")
    assert torch.equal(AutoModel.from_pretrained(tmp_path).generate(**batch), summarizer.model.generate(**batch))


def test_a_token_that_the_model_cannot_spell_is_an_error_and_not_a_dropped_word(summarizer):
    with pytest.raises(ValueError, match="set_tokenizer"):
        summarizer.model.generate(torch.tensor([[5, len(summarizer.tokenizer), 1]]))

import copy
from collections import Counter

import pytest
import torch
from tiny import ALL_PRESETS, END, PAD, batch_of, random_rows, tiny_model, unpadded
from transformers import GenerationConfig, GenerationMixin, LogitsProcessorList, StoppingCriteriaList

SOURCES = random_rows([9, 2, 17, 5, 30, 11, 4])
BATCH = batch_of(SOURCES)
SETTINGS = [
    {},
    {"min_new_tokens": 5, "no_repeat_ngram_size": 2},
    {"no_repeat_ngram_size": 1, "suppress_tokens": [3, 4]},
    {"num_beams": 4},
    {"num_beams": 3, "min_length": 7, "no_repeat_ngram_size": 3, "num_return_sequences": 3},
    {"num_beams": 4, "early_stopping": True, "length_penalty": 2.0, "num_return_sequences": 2},
    {"num_beams": 2, "early_stopping": "never", "no_repeat_ngram_size": 1},
    {"num_beams": 5, "length_penalty": -0.5, "num_return_sequences": 5},
    {"num_beams": 2, "eos_token_id": [END]},
    {"num_beams": 3, "eos_token_id": 5, "max_new_tokens": 1},
]


def stock(model, batch=BATCH, **settings):
    """Only the stock loop can return a dict, so asking for one selects it."""
    return model.generate(**batch, **settings, return_dict_in_generate=True).sequences


def fast(model, batch=BATCH, **settings):
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(GenerationMixin, "generate")
        return model.generate(**batch, **settings)


def assert_same_tokens(ours, theirs):
    # Stock beam search pads with the end token when the padding id is 0.
    def until_end(rows):
        return [row[: row.index(END) + 1] if END in row else row for row in unpadded(rows)]

    assert until_end(ours) == until_end(theirs)
    assert ours.shape == theirs.shape


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("preset", ALL_PRESETS)
def test_fast_search_equals_the_stock_loop(preset, settings):
    model, settings = tiny_model(preset, seed=len(settings)), {"max_new_tokens": 12, **settings}
    assert_same_tokens(fast(model, **settings), stock(model, **settings))


@pytest.mark.parametrize("settings", SETTINGS[:6])
def test_fast_search_finds_rare_tokens_that_the_source_lacks(settings):
    model, settings = tiny_model("ias-small"), {"max_new_tokens": 12, **settings}
    with torch.no_grad():
        model.output.clusters.bias += 4
        model.output.switch.bias += 3

    ours = fast(model, **settings)

    assert_same_tokens(ours, stock(model, **settings))
    assert any(token >= model.config.shortlist_size and token not in SOURCES[0] for token in ours[0].tolist())


@pytest.mark.parametrize(
    "settings",
    [
        {"top_k": 0},
        {"top_k": 5, "temperature": 0.7},
        {"top_k": 0, "top_p": 0.8},
        {"top_k": 0, "no_repeat_ngram_size": 1},
    ],
)
@pytest.mark.parametrize("preset", ["ias", "ias-small", "summa"])
def test_fast_sampling_matches_the_stock_loop_in_distribution(preset, settings):
    model = tiny_model(preset)
    settings = {"do_sample": True, "num_return_sequences": 60, "max_new_tokens": 2, **settings}
    ours, theirs = (search(model, batch_of(SOURCES[:1] * 100), **settings) for search in (fast, stock))
    for step in (1, 2):
        counts, expected = Counter(ours[:, step].tolist()), Counter(theirs[:, step].tolist())
        for token in counts | expected:  # within 4.5 standard deviations of a difference of two counts
            assert abs(counts[token] - expected[token]) <= 4.5 * (counts[token] + expected[token]) ** 0.5


@pytest.mark.parametrize("num_beams", [1, 3])
@pytest.mark.parametrize("preset", ["ias", "ias-small", "summa"])
def test_the_cache_changes_nothing(preset, num_beams):
    model, settings = tiny_model(preset), {"num_beams": num_beams, "max_new_tokens": 8}
    assert torch.equal(stock(model, **settings), stock(model, **settings, use_cache=False))


@pytest.mark.parametrize("preset", ["ias", "ias-small"])
def test_teacher_forcing_reproduces_beam_scores(preset):
    model, settings = tiny_model(preset), {"num_beams": 4, "max_new_tokens": 10}
    reported = model.generate(**BATCH, **settings, return_dict_in_generate=True, output_scores=True).sequences_scores
    summaries = unpadded(fast(model, **settings))

    rescored = model(**batch_of(SOURCES, summaries)).label_log_probs.sum(dim=1)

    torch.testing.assert_close(rescored / torch.tensor([len(each) for each in summaries]), reported)


def test_one_beam_is_the_likeliest_token_at_each_step():
    model = tiny_model("ias-small")
    summaries = unpadded(fast(model, num_beams=1, max_new_tokens=10))
    logits = model(**batch_of(SOURCES, summaries)).logits
    logits[..., PAD] = -torch.inf
    assert [row[: len(each)] for row, each in zip(logits.argmax(-1).tolist(), summaries, strict=True)] == summaries


@pytest.mark.parametrize("search", [fast, stock])
@pytest.mark.parametrize("num_beams", [1, 4])
@pytest.mark.parametrize("preset", ["ias", "ias-small"])
def test_unknown_and_padding_are_never_written(preset, num_beams, search):
    model = tiny_model(preset, unk_token_id=2)
    with torch.no_grad():
        model.output.vocabulary.bias[[PAD, 2]] += 20
    written = search(model, num_beams=num_beams, min_new_tokens=6, max_new_tokens=6, suppress_tokens=[3])[:, 1:]
    assert not {PAD, 2, 3} & set(written.flatten().tolist())


@pytest.mark.parametrize("num_beams", [1, 4])
@pytest.mark.parametrize("preset", ["ias", "ias-small"])
def test_no_trigram_repeats_even_when_copied(preset, num_beams):
    model, batch = tiny_model(preset), batch_of([[30, 31, 32, 30, 31, 32, END]])
    with torch.no_grad():
        model.output.switch.bias -= 10

    def most_repeats(**settings):
        [row] = unpadded(fast(model, batch, num_beams=num_beams, min_new_tokens=20, max_new_tokens=20, **settings))
        return max(Counter(zip(row, row[1:], row[2:], strict=False)).values())

    assert most_repeats() > 1
    assert most_repeats(no_repeat_ngram_size=3) == 1


@pytest.mark.parametrize("search", [fast, stock])
@pytest.mark.parametrize("default", [{"max_length": 30}, {"max_new_tokens": 30}])
@pytest.mark.parametrize(("given", "length"), [({"max_length": 8}, 8), ({"max_new_tokens": 8}, 9)])
def test_the_callers_length_wins_without_a_warning(given, length, default, search, transformers_log):
    model = tiny_model()
    model.generation_config = GenerationConfig(**default)
    with torch.no_grad():
        model.output.vocabulary.bias[END] = -50
        model.output.switch.bias += 50
    assert search(model, **given).shape[1] == length
    assert search(model, generation_config=GenerationConfig(**given)).shape[1] == length
    assert not [message for message in transformers_log if "length" in message]


def test_other_options_take_effect():
    model, settings = tiny_model("ias-small"), {"min_new_tokens": 6, "max_new_tokens": 6}
    plain = model.generate(**BATCH, **settings)
    favourite = int(plain[0, 1])

    def written(**options):
        return model.generate(**BATCH, **settings, **options)

    assert favourite not in written(bad_words_ids=[[favourite]])
    assert written(begin_suppress_tokens=[favourite])[0, 1] != favourite
    assert 35 not in written(suppress_tokens=[35], sequence_bias=[[[35], 99.0]])
    assert (written(sequence_bias=[[[35], 99.0]])[:, 1:] == 35).all()
    assert (written(forced_bos_token_id=9)[:, 1] == 9).all()
    assert (written(forced_eos_token_id=END)[:, -1] == END).all()
    assert not torch.equal(written(repetition_penalty=9.0), plain)
    assert (written(prefix_allowed_tokens_fn=lambda *_: [7])[:, 1:] == 7).all()
    assert (written(decoder_input_ids=torch.tensor([[PAD, 8, 9]] * len(SOURCES)))[:, 1:3] == torch.tensor([8, 9])).all()
    only_nine = LogitsProcessorList([lambda _, scores: scores.index_fill(1, torch.tensor(9), 99)])
    assert (written(logits_processor=only_nine)[:, 1:] == 9).all()
    at_three = StoppingCriteriaList([lambda ids, *_, **__: torch.full((len(ids),), ids.shape[1] == 3)])
    assert written(stopping_criteria=at_three).shape[1] == 3
    assert written(do_sample=True, num_beams=2, num_return_sequences=2).shape == (2 * len(SOURCES), 7)
    details = written(return_dict_in_generate=True, output_attentions=True, output_hidden_states=True)
    assert details.cross_attentions[0][0].shape == (len(SOURCES), 1, 1, 30)
    assert len(details.decoder_hidden_states) == 6


@pytest.mark.parametrize("helper", ["prompt lookup", "assistant"])
def test_assisted_decoding_gives_the_greedy_tokens(helper):
    model, batch = tiny_model("ias-small"), batch_of(SOURCES[:1])
    options = {"prompt_lookup_num_tokens": 3} if helper == "prompt lookup" else {"assistant_model": tiny_model("ias")}
    lengths = {"min_new_tokens": 20, "max_new_tokens": 20, "no_repeat_ngram_size": 4}
    assert torch.equal(model.generate(**batch, **lengths, **options), fast(model, batch, **lengths))


def test_a_streamer_gets_every_token():
    class Streamer(list):
        def put(self, tokens):
            self.extend(tokens.flatten().tolist())

        def end(self):
            self.append("end")

    streamer = Streamer()
    sequences = tiny_model().generate(**batch_of(SOURCES[:1]), max_new_tokens=5, streamer=streamer)
    assert streamer == [*sequences[0].tolist(), "end"]


@pytest.mark.parametrize(
    ("preset", "options", "named"),
    [
        ("ias", {"num_beam": 4}, "num_beam"),
        ("ias", {"num_iterations": 0}, "num_iterations"),
        ("ias", {"max_length": 1}, "max_length"),
        ("ias", {"inputs_embeds": torch.zeros(7, 30, 10)}, "inputs_embeds"),
        ("summa", {"num_iterations": 2}, "gate"),
    ],
)
def test_a_bad_option_is_named(preset, options, named):
    with pytest.raises(ValueError, match=named):
        tiny_model(preset).generate(**BATCH, **options)


@pytest.mark.parametrize("settings", [{}, {"num_beams": 3, "num_return_sequences": 2}, {"repetition_penalty": 1.2}])
@pytest.mark.parametrize("side", ["left", "right"])
def test_drafts_describe_every_pass(side, settings):
    model, batch = tiny_model("ias"), batch_of(SOURCES, side=side)
    output = model.generate(**batch, num_iterations=3, output_drafts=True, max_new_tokens=9, **settings)

    assert torch.equal(output.sequences, model.generate(**batch, num_iterations=3, max_new_tokens=9, **settings))
    assert torch.equal(output.drafts[2].sequences, output.sequences)
    for passes, draft in enumerate(output.drafts[:2], start=1):
        greedy = model.generate(**batch, num_iterations=passes, max_new_tokens=model.config.max_draft_length)
        assert torch.equal(draft.sequences, greedy)
    for draft in output.drafts:
        written = draft.sequences[:, 1:] != PAD
        mask = batch["attention_mask"].repeat_interleave(len(written) // len(SOURCES), dim=0)
        torch.testing.assert_close((draft.attention * mask[:, None]).sum(dim=-1), written.float())
        assert torch.equal(draft.copy_probabilities > 0, written)


def test_the_number_of_passes_changes_the_summary():
    model = tiny_model("ias")
    assert len({str(model.generate(**BATCH, num_iterations=k, max_new_tokens=9).tolist()) for k in (1, 2, 3)}) == 3


def test_generating_changes_neither_config_nor_the_callers_memory():
    model = tiny_model("ias-small")
    before = copy.deepcopy((model.config.to_dict(), model.generation_config.to_dict()))
    memory = model.get_encoder()(**BATCH)
    settings = {"num_beams": 3, "max_new_tokens": 5}

    assert torch.equal(stock(model, {"encoder_outputs": memory}, **settings), stock(model, **settings))
    assert len(memory.ids) == len(SOURCES)
    assert (model.config.to_dict(), model.generation_config.to_dict()) == before


@pytest.mark.parametrize("settings", [{}, {"num_beams": 2}, {"do_sample": True}])
def test_a_diverged_model_says_so(settings):
    model = tiny_model("ias-small")
    with torch.no_grad():
        model.decoder.gates.weight[0, 0] = torch.nan
    with pytest.raises(ValueError, match="NaN"):
        model.generate(**BATCH, **settings)


def test_the_last_draft_ends_at_the_calls_end_token():
    model = tiny_model("ias")
    first = int(model.generate(**BATCH, max_new_tokens=1)[0, 1])
    last = model.generate(**BATCH, eos_token_id=first, max_new_tokens=6, output_drafts=True).drafts[-1]
    assert (last.copy_probabilities[0] > 0).tolist() == [True] + [False] * 5

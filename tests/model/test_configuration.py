import pytest

from ias_hf import IASConfig, train_tokenizer

ADDITIONS = [
    "num_sampled_drafts",
    "vary_iterations",
    "shortlist_size",
    "use_match_bonus",
    "use_source_features",
    "use_salience",
]


def test_the_ias_preset_has_the_papers_sizes():
    config = IASConfig.from_preset("ias")
    assert (config.vocab_size, config.embedding_size, config.encoder_size, config.decoder_size) == (50_000, *[256] * 3)
    assert config.num_iterations == 3
    assert not any(getattr(config, name) for name in ADDITIONS)


def test_a_tokenizer_sets_the_vocabulary_and_any_field_overrides():
    tokenizer = train_tokenizer(["a small text"], vocab_size=300)
    config = IASConfig.from_preset("ias-small", tokenizer=tokenizer, num_iterations=4)
    assert (config.vocab_size, config.eos_token_id) == (len(tokenizer), tokenizer.eos_token_id)
    assert config.num_iterations == 4
    assert config.shortlist_size is None  # the whole vocabulary is smaller than the preset's shortlist
    assert IASConfig.from_preset("ias-small").shortlist_size == 1024


@pytest.mark.parametrize(
    ("preset", "overrides", "named"),
    [
        ("ias-large", {}, "ias-small"),
        ("ias", {"num_iteration": 2}, "Did you mean 'num_iterations'"),
        ("ias", {"num_iterations": 0}, "num_iterations"),
        ("ias", {"embedding_size": 2.5}, "embedding_size"),
        ("ias", {"gate_position": "output"}, "gate_position"),
        ("ias", {"dropout": 1}, "dropout"),
        ("ias", {"eos_token_id": 50_000}, "eos_token_id"),
        ("ias", {"shortlist_size": 50_000}, "shortlist_size"),
        ("ias", {"format_version": 99}, "Upgrade"),
        ("summa", {"num_iterations": 2}, "gate"),
        ("summa", {"use_pointer": True}, "use_attention"),
        ("summa", {"decoder_size": 64}, "encoder_size"),
    ],
)
def test_an_impossible_setting_is_named(preset, overrides, named):
    with pytest.raises(ValueError, match=named):
        IASConfig.from_preset(preset, **overrides)

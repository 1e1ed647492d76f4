"""Named settings of `IASConfig`. Each lists what differs from the defaults, which are the IAS paper's."""

from typing import Any

ONE_PASS = {"gate_position": None, "num_iterations": 1}
_PLAIN = {**ONE_PASS, "use_coverage": False, "use_pointer": False}
# The Summa paper gives no sizes, so these are ours.
_SUMMA = {
    **_PLAIN,
    "vocab_size": 16_000,
    "embedding_size": 128,
    "encoder_layers": 3,
    "bidirectional": False,
    "share_embeddings": False,
    "input_feeding": False,
}

PRESETS: dict[str, dict[str, Any]] = {
    "ias": {},
    "pointer-generator-coverage": ONE_PASS,
    "pointer-generator": {**ONE_PASS, "use_coverage": False},
    "seq2seq-attention": _PLAIN,
    "summa-attention": _SUMMA,
    "summa": {**_SUMMA, "use_attention": False},
    "ias-small": {
        "vocab_size": 24_000,
        "embedding_size": 128,
        "encoder_size": 128,
        "attention_size": 64,
        "gate_position": "states",
        "num_iterations": 2,
        "vary_iterations": True,
        "num_sampled_drafts": 3,
        "max_draft_length": 48,
        "coverage_loss_weight": 0.5,
        "tie_word_embeddings": True,
        "shortlist_size": 1024,
        "use_match_bonus": True,
        "use_source_features": True,
        "use_salience": True,
    },
}

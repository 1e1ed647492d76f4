"""Small models and batches that many tests share."""

import torch
from torch.nn.utils.rnn import pad_sequence

from ias_hf import IASConfig, IASForConditionalGeneration
from ias_hf.model.presets import PRESETS

PAD, END = 0, 1
ALL_PRESETS = list(PRESETS)
# Awkward on purpose: no two widths that may differ are equal.
SIZES = {"embedding_size": 10, "encoder_size": 7, "decoder_size": 7, "attention_size": 19, "max_draft_length": 6}


def tiny_config(preset="ias", **overrides):
    settings = {"vocab_size": 41, **SIZES}
    if preset == "ias-small":
        settings.update(shortlist_size=12, num_clusters=4, num_sampled_drafts=3)
    return IASConfig.from_preset(preset, **{**settings, **overrides})


def tiny_model(preset="ias", seed=0, **overrides):
    """An untrained model whose weights are large enough for every part, the gate and coverage too, to matter."""
    torch.manual_seed(seed)
    model = IASForConditionalGeneration(tiny_config(preset, **overrides)).eval()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.normal_(std=0.5)
        model.output.vocabulary.bias[END] += 1  # so that rows end, and at different steps
    return model


def random_rows(lengths, seed=0, vocab_size=41):
    """Rows of ordinary tokens, each closed by the end token."""
    generator = torch.Generator().manual_seed(seed)
    return [[*torch.randint(2, vocab_size, (length - 1,), generator=generator).tolist(), END] for length in lengths]


def padded(rows, value=PAD, side="right"):
    tensors = [torch.tensor(row, dtype=torch.long) for row in rows]
    return pad_sequence(tensors, batch_first=True, padding_value=value, padding_side=side)


def batch_of(sources, summaries=None, side="right"):
    mask = padded([[1] * len(row) for row in sources], 0, side)
    batch = {"input_ids": padded(sources, PAD, side), "attention_mask": mask}
    return batch if summaries is None else {**batch, "labels": padded(summaries, -100, side)}


def unpadded(sequences):
    """Generated rows without the start token and the padding."""
    return [[token for token in row[1:] if token != PAD] for row in sequences.tolist()]


def beam_summaries(batch, preset="ias-small"):
    return tiny_model(preset).generate(**batch, num_beams=3, no_repeat_ngram_size=2, max_new_tokens=12).tolist()

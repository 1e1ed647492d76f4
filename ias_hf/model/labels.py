"""Labels and decoder inputs, whichever side a tokenizer pads them on."""

import torch
from torch import Tensor
from torch.nn import functional as F

from .configuration_ias import IASConfig
from .output_layer import IGNORED_LABEL


def decoder_inputs(labels: Tensor, config: IASConfig) -> Tensor:
    """The token before each label. Up to the first real label, that is the start token."""
    shifted = F.pad(labels, (1, -1), value=IGNORED_LABEL)
    has_begun = (shifted != IGNORED_LABEL).cumsum(dim=1) > 0
    padded = shifted.masked_fill(shifted == IGNORED_LABEL, config.pad_token_id)
    return padded.masked_fill(~has_begun, config.decoder_start_token_id)


def left_padding(labels: Tensor | None, inputs: Tensor, config: IASConfig) -> Tensor | None:
    """How many steps [R] each row waits before its first label, or None if none does.

    Label smoothing withholds the labels from the model, and then repeated start tokens tell.
    """
    if labels is not None:
        waits = (labels != IGNORED_LABEL).long().argmax(dim=1)
    else:
        waits = ((inputs != config.decoder_start_token_id).long().argmax(dim=1) - 1).clamp(min=0)
    return waits if waits.any() else None


def rolled(values: Tensor, waits: Tensor | None, back: bool = False) -> Tensor:
    """[R, T, ...] with each row's left padding moved to its end, or `back` again."""
    if waits is None:
        return values
    steps = torch.arange(values.shape[1], device=values.device)
    rows = torch.arange(len(values), device=values.device)[:, None]
    return values[rows, (steps + (-waits if back else waits)[:, None]) % len(steps)]

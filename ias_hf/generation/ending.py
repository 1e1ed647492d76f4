"""Telling a summary from the padding after its end token."""

from collections.abc import Sequence

import torch
from torch import Tensor


def after_end(sequences: Tensor, end_tokens: int | Sequence[int], inclusive: bool = False) -> Tensor:
    """[..., T], true at the padding of [..., 1 + T] sequences. It goes by position, since padding can be sampled too.

    Args:
        sequences: Generated tokens, the start token first.
        end_tokens: The tokens that end a summary.
        inclusive: Count the end token itself as padding.
    """
    is_end = torch.isin(sequences[..., 1:], sequences.new_tensor(end_tokens))
    return is_end.cumsum(dim=-1) > (0 if inclusive else is_end.long())

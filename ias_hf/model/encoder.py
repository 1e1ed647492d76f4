"""The LSTM encoder of Eq. 1-3, and Summa's stack of one-way LSTMs.

Summa is from Digvijay S. Patil, Rahul M. Samant and others, "Summa: A Text Summarizer using LSTM based Encoder-Decoder
Architecture with Attention Mechanism".
"""

import torch
from torch import Tensor, nn

from .configuration_ias import IASConfig
from .layers import LSTM, Affine
from .source import Source

_POSITION_BUCKETS = 32
_COUNT_BUCKETS = 8


class SourceFeatures(nn.Module):
    """Embeddings of where a token stands, how often it occurs, and whether this is its first mention."""

    def __init__(self, config: IASConfig) -> None:
        super().__init__()
        self.position = nn.Embedding(_POSITION_BUCKETS, config.embedding_size)
        self.count = nn.Embedding(2 * _COUNT_BUCKETS, config.embedding_size)

    def forward(self, source: Source) -> Tensor:
        """[B, S, E]"""
        positions = torch.arange(source.ids.shape[1], device=source.ids.device)
        first = source.first_position.gather(1, source.ids).long().where(source.mask, 0)
        counts = torch.zeros_like(first).scatter_add_(1, first, source.mask.long()).gather(1, first)
        # Buckets widen with the square root, and the last is open-ended, so any length has one.
        position_edges = torch.arange(1, _POSITION_BUCKETS, device=positions.device) ** 2
        count_edges = positions.new_tensor([2, 3, 4, 6, 9, 14, 24])
        position_bucket = torch.bucketize(positions, position_edges, right=True)
        count_bucket = torch.bucketize(counts, count_edges, right=True)
        return self.position(position_bucket) + self.count(2 * count_bucket + (first == positions))


def read_both_ways(
    left_to_right: nn.Module, right_to_left: nn.Module, inputs: Tensor, lengths: Tensor
) -> tuple[Tensor, Tensor]:
    """Each LSTM's [B, S, size] states for [B, S, width] inputs that are padded on the right beyond [B] `lengths`."""
    batch, length, _ = inputs.shape
    mirrored = (lengths[:, None] - 1 - torch.arange(length, device=inputs.device)) % length
    mirrored = (mirrored + length * torch.arange(batch, device=inputs.device)[:, None]).flatten()

    def mirror(values: Tensor) -> Tensor:
        return values.flatten(0, 1).index_select(0, mirrored).view(batch, length, -1)

    return left_to_right(inputs)[0], mirror(right_to_left(mirror(inputs))[0])  # Eq. 1-2


class Encoder(nn.Module):
    """Reads embeddings into states, and gives the decoder its first state.

    Rows stay padded, since the backward pass of a packed LSTM is some thirty times slower on a CPU. Padding comes last
    for each direction, so it never reaches a real position.
    """

    main_input_name = "input_ids"  # stock `generate` looks for it here

    def __init__(self, config: IASConfig) -> None:
        super().__init__()
        input_sizes = [config.embedding_size] + [config.memory_size] * (config.encoder_layers - 1)

        def stack() -> nn.ModuleList:
            return nn.ModuleList(LSTM(size, config.encoder_size, batch_first=True) for size in input_sizes)

        self.left_to_right = stack()
        self.bidirectional = config.bidirectional
        if config.bidirectional:
            self.right_to_left = stack()
            self.bridge = Affine(config.memory_size, 2 * config.decoder_size)

    def forward(self, embedded: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """From [B, S, E] embeddings, the [B, S, H] states and the decoder's [B, 2D] hidden and cell state."""
        lengths = mask.sum(1)
        return self._read_both_ways(embedded, lengths) if self.bidirectional else self._read_one_way(embedded, lengths)

    def _read_both_ways(self, states: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        for left_to_right, right_to_left in zip(self.left_to_right, self.right_to_left, strict=True):
            ahead, behind = read_both_ways(left_to_right, right_to_left, states, lengths)
            states = torch.cat([ahead, behind], dim=-1)  # Eq. 3
        rows = torch.arange(len(states), device=states.device)
        hidden, cell = self.bridge(torch.cat([ahead[rows, lengths - 1], behind[:, 0]], dim=-1)).chunk(2, dim=-1)
        return states, torch.cat([hidden.tanh(), cell], dim=-1)

    def _read_one_way(self, states: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        *lower_layers, top_layer = self.left_to_right
        for layer in lower_layers:
            states = layer(states)[0]
        # An LSTM reveals its cell only where it stops, so stop wherever a row ends.
        ends = sorted({*lengths.tolist(), states.shape[1]})
        sizes = [end - start for start, end in zip([0, *ends], ends, strict=False)]
        pieces, carried, last_state = [], None, states.new_zeros(())
        for end, segment in zip(ends, states.split(sizes, dim=1), strict=True):
            piece, carried = top_layer(segment, carried)
            pieces.append(piece)
            last_state = torch.cat(carried, dim=-1)[0].where(lengths[:, None] == end, last_state)
        return torch.cat(pieces, dim=1), last_state

"""Self-critical sequence training (Eq. 17): reward a sampled summary for beating the greedy one."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..evaluation import rouge_per_pair
from ..generation.search import Hypotheses, Sampling, decode
from ..model.output_layer import IGNORED_LABEL
from ..modeling_ias import IASForConditionalGeneration

RewardFunction = Callable[[list[str], list[str]], Sequence[float]]
"""Takes summaries and their references, and gives each summary a number: the higher, the better."""


def rouge_l_reward(summaries: list[str], references: list[str]) -> Sequence[float]:
    """The paper's reward: summary-level ROUGE-L F1, on words."""
    return rouge_per_pair(summaries, references, kinds=("rougeLsum",))["rougeLsum"].tolist()


class Rollout(NamedTuple):
    """Summaries that the model wrote by itself, as labels with -100 at padding."""

    greedy: Tensor  # [B, T]
    sampled: Tensor  # [B * n, T']
    drafts: list[Hypotheses]  # the earlier passes, which both share


@torch.no_grad()
def roll_out(
    model: IASForConditionalGeneration,
    input_ids: Tensor,
    attention_mask: Tensor | None,
    num_iterations: int,
    num_samples: int,
    max_new_tokens: int,
) -> Rollout:
    """Write the baseline, and samples from the whole distribution. Call it inside `without_dropout`."""
    memory, passes = model.encode(input_ids, attention_mask, num_iterations)
    search = model.search_config(max_new_tokens)
    greedy = decode(model.decoder_modules, memory, search)
    sampled = decode(model.decoder_modules, memory, replace(search, suppressed_tokens=()), Sampling(num_samples))
    return Rollout(_as_labels(greedy), _as_labels(sampled), [each.draft for each in passes])


def rewards_of(reward_function: RewardFunction, summaries: list[str], references: list[str]) -> Tensor:
    """[B, n] rewards for n summaries of each of B references."""
    per_reference = len(summaries) // len(references)
    repeated = [reference for reference in references for _ in range(per_reference)]
    rewards = [float(reward) for reward in reward_function(summaries, repeated)]
    if len(rewards) != len(summaries) or not all(map(math.isfinite, rewards)):
        raise ValueError(f"The reward function must give one finite number for each of {len(summaries)} summaries.")
    return torch.tensor(rewards).view(len(references), per_reference)


def self_critical_loss(sampled_log_probs: Tensor, sampled_rewards: Tensor, greedy_rewards: Tensor) -> Tensor:
    """Eq. 17 before its division by length, from log-probabilities [B * n, T] and rewards [B, n] and [B, 1].

    It is negative whenever samples do worse than the baseline, which is usual.
    """
    shortfall = (greedy_rewards - sampled_rewards).to(sampled_log_probs)
    return (shortfall * sampled_log_probs.sum(dim=1).view_as(shortfall)).mean(dim=1).sum()


def _as_labels(hypotheses: Hypotheses) -> Tensor:
    return hypotheses.sequences[:, 1:].masked_fill(~hypotheses.mask, IGNORED_LABEL)


@contextmanager
def without_dropout(model: nn.Module) -> Iterator[None]:
    """Make samples and their scoring see one distribution.

    Most samples fall short of the baseline, so their scores are pushed down. If the scores came from any other
    distribution than the samples did, that push would not average out, and the model would soon write nonsense.
    """
    # cuDNN's LSTM has no backward pass in evaluation mode, and ours has no dropout of its own.
    switched = [module for module in model.modules() if module.training and not isinstance(module, nn.RNNBase)]
    for module in switched:
        module.training = False
    try:
        yield
    finally:
        for module in switched:
            module.training = True

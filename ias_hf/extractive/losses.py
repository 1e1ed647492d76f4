"""Training the sentence pointer: the likelihood of a greedy ROUGE oracle, salience, and the self-critical loss."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers.utils import ModelOutput

from ..text.document import Sentence
from .budget import LONGEST_TRAINED, Budget
from .documents import Documents
from .encoder import Encoded
from .limits import Limits
from .overlap import ReferenceOverlap
from .passages import Passage, join_sentences
from .pointer import PointerState
from .selection import Selector
from .words import count_words

# In training, this share of the pairs gets a budget near its summary's length, so that `max_words` is learned too.
_VARIED_SHARE, _LEAST_VARIED, _MOST_VARIED = 0.25, 0.8, 2.0
# A summary word's salience loss weighs this many summaries' likelihood: it is what teaches the encoder most.
_SALIENCE_WEIGHT = 20.0
# Rewards differ by hundredths, where log-likelihoods differ by ones.
_REWARD_SCALE = 30.0


@dataclass
class SentenceOutput(ModelOutput):
    """The result of `forward(rewrite=False)`. Losses are means over pairs, and `loss` is the first two together."""

    loss: Tensor | None = None
    likelihood_loss: Tensor | None = None  # Eq. 11, of the oracle's choices
    salience_loss: Tensor | None = None
    rl_loss: Tensor | None = None  # Eq. 17
    rewards: Tensor | None = None  # [B, 1 + n], of the greedy choice and of each sample
    summary_length: Tensor | None = None  # [B] words in the greedy choice
    num_pairs: Tensor | None = None  # B, which leaves out pairs with an empty source or summary


@dataclass(frozen=True)
class SelfCritical:
    """How many choices to sample, and what rewards them: by default the mean of ROUGE-1 and ROUGE-2."""

    num_samples: int
    reward_function: Callable[[list[str], list[str]], Tensor] | None = None  # [B * n] texts and B references to [B, n]


def sentence_losses(
    selector: Selector, pairs: Sequence[tuple[Sequence[Sentence], str]], self_critical: SelfCritical | None
) -> SentenceOutput:
    """The losses of B sources and summaries. The oracle, the greedy choice and the samples are rows of one decoding."""
    pointer, lexicon = selector.pointer, selector.lexicon
    if not pairs:
        nothing = 0 * pointer.key.bias.sum()
        return SentenceOutput(nothing, nothing, nothing, nothing, num_pairs=nothing.detach())
    sources, summaries = zip(*pairs, strict=True)
    passages = list(map(selector.passage, sources))
    if pointer.training:
        passages = list(map(_with_varied_budget, passages, summaries))
    documents = Documents(sources, lexicon, pointer.key.weight.device)
    pointing, _ = pointer(documents, Limits(documents, passages), selector.num_iterations)
    reference = ReferenceOverlap(documents, pointing.encoded.occurrences, summaries, lexicon)

    def choose(log_probs: Tensor, state: PointerState) -> Tensor:
        merits = reference.rewards_after(state.chosen[:, :1]).masked_fill(log_probs[:, :1].isinf(), -1)
        sampled = log_probs[:, 2:] - torch.empty_like(log_probs[:, 2:]).exponential_().clamp(min=1e-20).log()
        return torch.cat([merits, log_probs[:, 1:2], sampled], dim=1).argmax(dim=-1)

    choices = pointing.decode(2 + self_critical.num_samples if self_critical else 1, choose)
    likelihood, salience = -choices.log_probs[:, 0].mean(), _salience_loss(pointing.encoded, reference)
    output = SentenceOutput(likelihood + salience, likelihood, salience, num_pairs=likelihood.new_tensor(len(pairs)))
    if self_critical is None:
        return output

    chosen = choices.chosen[:, 1:]
    if self_critical.reward_function is None:
        rewards = reference.reward(chosen)
    else:
        rewards = self_critical.reward_function(_texts(sources, chosen), list(summaries)).to(chosen.device)
    # Eq. 17. A sample's baseline is the mean of the other choices, the greedy one among them, which steadies it.
    baselines = (rewards.sum(dim=1, keepdim=True) - rewards[:, 1:]) / self_critical.num_samples
    rl_loss = _REWARD_SCALE * ((baselines - rewards[:, 1:]) * choices.log_probs[:, 2:]).mean()
    words = (chosen[:, 0] * pointing.limits.sizes[..., 0]).sum(dim=1)
    return SentenceOutput(**output, rl_loss=rl_loss, rewards=rewards, summary_length=words)


def _with_varied_budget(passage: Passage, summary: str) -> Passage:
    draw, scale = torch.rand(2).tolist()
    words = count_words(summary) * (_LEAST_VARIED + scale * (_MOST_VARIED - _LEAST_VARIED))
    return passage._replace(budget=Budget.of_words(min(words, LONGEST_TRAINED))) if draw < _VARIED_SHARE else passage


def _salience_loss(encoded: Encoded, reference: ReferenceOverlap) -> Tensor:
    """The negative log-likelihood of each n-gram's count in the summary, for each word of that summary."""
    (first, again), counts = encoded.salience.unbind(1), reference.counts
    is_used = counts > 0
    losses = F.softplus(first) - is_used * first + counts * F.softplus(again) - (counts - 1).clamp(min=0) * again
    weights = encoded.occurrences.is_whole / reference.lengths.clamp(min=30)[reference.owners]
    return _SALIENCE_WEIGHT * (losses * weights).sum() / len(reference.lengths)


def _texts(sources: Sequence[Sequence[Sentence]], chosen: Tensor) -> list[str]:
    return [
        join_sentences([sentence.text for sentence, is_chosen in zip(sentences, row, strict=False) if is_chosen])
        for sentences, rows in zip(sources, chosen.tolist(), strict=True)
        for row in rows
    ]

"""The trainer: likelihood first, and then coverage, further passes and the self-critical reward as scheduled."""

import copy
import logging
from collections import defaultdict
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor, nn
from transformers import DataCollatorForSeq2Seq, Seq2SeqTrainer

from ..evaluation import rouge, summary_statistics
from ..extractive.losses import SelfCritical
from ..model.output_layer import IGNORED_LABEL
from ..model.remote_code import travels_with_code, write_code
from . import other_models
from .arguments import IASTrainingArguments
from .model_card import CardDetails, model_card
from .self_critical import (
    RewardFunction,
    Rollout,
    rewards_of,
    roll_out,
    rouge_l_reward,
    self_critical_loss,
    without_dropout,
)

logger = logging.getLogger(__name__)


class IASTrainer(Seq2SeqTrainer):
    """A `Seq2SeqTrainer` that minimizes Eq. 18 and follows the stages of `IASTrainingArguments`.

    It trains any encoder-decoder model; the coverage loss and further passes apply to IAS alone.
    It pads with `DataCollatorForSeq2Seq` unless given a collator, and skips pairs whose source or summary is empty.
    `eval_loss` is likelihood alone, so it compares across stages.

    Args:
        reward_function: Takes the summaries and their references as two lists of strings and returns a number for
            each summary. By default summary-level ROUGE-L, and for sentences the mean of ROUGE-1 and ROUGE-2.
    """

    loss_is_scaled_for_ga = True  # every term is divided by the label tokens of the whole accumulated batch

    def __init__(
        self,
        model: nn.Module | None = None,
        args: IASTrainingArguments | None = None,
        *trainer_args: Any,
        reward_function: RewardFunction | None = None,
        **trainer_kwargs: Any,
    ) -> None:
        args = IASTrainingArguments() if args is None else args
        if not isinstance(args, IASTrainingArguments):
            raise TypeError(f"args must be IASTrainingArguments, not {type(args).__name__}.")
        tokenizer = trainer_kwargs.get("processing_class")
        if tokenizer is not None and not trainer_args and trainer_kwargs.get("data_collator") is None:
            trainer_kwargs["data_collator"] = DataCollatorForSeq2Seq(tokenizer)
        super().__init__(model, args, *trainer_args, **trainer_kwargs)
        if args.rl_weight > 0 and self.processing_class is None:
            raise ValueError("The reward is computed on text, so rl_weight needs the tokenizer as processing_class.")
        if self.compute_loss_func is not None:
            raise ValueError("IASTrainer computes its own loss. Pass a reward_function, or use Seq2SeqTrainer.")
        if not self.model.config.is_encoder_decoder:
            raise ValueError(f"IASTrainer needs an encoder-decoder model, not {type(self.model).__name__}.")
        self._is_ias = self.model.config.model_type == "ias"
        if self._is_ias and self.processing_class is not None:
            self.model.set_tokenizer(self.processing_class)
        self._has_grains = getattr(self.model.config, "use_sentence_pointer", False)
        if not args.rewrite and not self._has_grains:
            raise ValueError("rewrite=False trains the sentence pointer, which needs use_sentence_pointer=True.")
        if self._is_ias and args.ddp_find_unused_parameters is None and self.accelerator.ddp_handler is not None:
            # A single pass leaves the GRU unused, which stock code stops expecting under gradient checkpointing.
            self.accelerator.ddp_handler.find_unused_parameters = True
        self.model_accepts_loss_kwargs = True  # so that label tokens are counted for any model
        self.reward_function = reward_function
        self._sums: dict[str, Tensor] = defaultdict(lambda: torch.zeros(2, device=self.args.device))
        self._last_summaries: tuple[list[str], list[str]] | None = None
        self._skipped_pairs = 0

    def compute_loss(
        self,
        model: nn.Module,
        inputs: dict[str, Any],
        return_outputs: bool = False,
        num_items_in_batch: Tensor | int | None = None,
    ) -> Any:
        """Eq. 18 in training, and Eq. 11 in evaluation."""
        if not model.training:
            wants_logits = not self.args.prediction_loss_only and bool(self.compute_metrics)
            outputs = self._forward(model, inputs, output_logits=wants_logits)
            return (outputs.likelihood_loss, outputs) if return_outputs else outputs.likelihood_loss

        if self._is_ias:  # the model cannot tell by itself while dropout is off
            self.model.config.note_training(self.args.rewrite)
        rl_weight = self.args.rl_weight if self.has_started("rl") else 0.0
        compute = self._word_loss if self.args.rewrite else self._sentence_loss
        loss, outputs = compute(model, inputs, rl_weight, num_items_in_batch)
        if self.args.average_tokens_across_devices and num_items_in_batch is not None:
            # The count spans all devices, whose gradients are then averaged rather than summed.
            loss = loss * (self.accelerator.num_processes if self.args.n_gpu <= 1 else self.args.n_gpu)
        return (loss, outputs) if return_outputs else loss

    def has_started(self, stage: Literal["coverage", "iterations", "rl"]) -> bool:
        """Whether a stage applies to this step, by its `*_start_step` argument. Override it for another schedule."""
        start = getattr(self.args, f"{stage}_start_step")
        return self.state.global_step >= (start * self.state.max_steps if start < 1 else start)

    def _word_loss(
        self, model: nn.Module, inputs: dict[str, Any], rl_weight: float, num_items_in_batch: Tensor | int | None
    ) -> tuple[Tensor, Any]:
        token_count = (inputs["labels"] != IGNORED_LABEL).sum() if num_items_in_batch is None else num_items_in_batch
        token_count = torch.as_tensor(token_count).clamp(min=1)
        options = {**self._scheduled_options(), "num_items_in_batch": token_count}
        with without_dropout(self.model) if rl_weight else nullcontext():
            rollout = self._roll_out(inputs, options) if rl_weight else None
            outputs = self._forward(model, inputs, rollout, **options, output_logits=self.label_smoother is not None)

        loss = outputs.loss
        terms = {name: outputs[name] for name in outputs if name.endswith("_loss")}
        if self.label_smoother is not None:
            smoothed = self.label_smoother(outputs, inputs["labels"], num_items_in_batch=token_count)
            loss = loss - outputs.likelihood_loss + smoothed
        if rollout is not None:
            terms["rl_loss"] = (
                self._self_critical_loss(rollout, outputs.sampled_log_probs, inputs["labels"]) / token_count
            )
            loss = rl_weight * terms["rl_loss"] + (1 - rl_weight) * loss  # Eq. 18
        for name, term in terms.items():
            self._record(name, term.detach().sum() * token_count.sum(), (inputs["labels"] != IGNORED_LABEL).sum())
        return loss, outputs

    def _sentence_loss(
        self, model: nn.Module, inputs: dict[str, Any], rl_weight: float, pair_count: Tensor | int | None
    ) -> tuple[Tensor, Any]:
        reward = self.reward_function and partial(rewards_of, self.reward_function)
        self_critical = SelfCritical(self.args.rl_num_samples, reward) if rl_weight else None
        passes = self._passes(self.model.config.sentence_iterations)
        outputs = self._forward(model, inputs, num_iterations=passes, self_critical=self_critical)
        loss, pairs = outputs.loss, outputs.num_pairs
        if rl_weight:  # Eq. 18. Salience is what the encoder learns from, so its weight stays.
            loss = loss + rl_weight * (outputs.rl_loss - outputs.likelihood_loss)
        means = {name: outputs[name] for name in outputs if name.endswith(("_loss", "_length"))}
        if outputs.rewards is not None:
            means.update(reward_greedy=outputs.rewards[:, 0], reward_sample=outputs.rewards[:, 1:])
        for name, values in means.items():
            self._record(name, values.detach().mean() * pairs.sum(), pairs.sum())
        return loss if pair_count is None else loss * pairs / torch.as_tensor(pair_count).clamp(min=1), outputs

    def prediction_step(
        self, model: nn.Module, inputs: dict[str, Any], prediction_loss_only: bool, *args: Any, **kwargs: Any
    ) -> tuple[Any, Any, Any]:
        """As in `Seq2SeqTrainer`, except that the loss is likelihood alone when generating too."""
        if not self.args.predict_with_generate or prediction_loss_only:
            return super().prediction_step(model, inputs, prediction_loss_only, *args, **kwargs)
        if "labels" not in inputs:
            return self._generating_step(model, inputs, *args, **kwargs)
        sources = {
            name: value for name, value in inputs.items() if name != "labels" and not name.startswith("decoder_")
        }
        _, summaries, _ = self._generating_step(model, sources, *args, **kwargs)
        inputs = self._prepare_inputs(inputs)
        with torch.no_grad(), self.compute_loss_context_manager():
            loss = self._forward(model, inputs, output_logits=False).likelihood_loss
        return loss.mean(), summaries, inputs["labels"]

    def get_batch_samples(self, epoch_iterator: Any, num_batches: int, device: torch.device) -> tuple[list[Any], Any]:
        """Blank the labels of unusable pairs before the label tokens are counted."""
        batches, _ = super().get_batch_samples(epoch_iterator, num_batches, device)
        if self._is_ias and self.args.rewrite and self.state.global_step == 0:
            self._check_that_summaries_end(batches)
        for batch in batches:
            usable = self._has_text(batch["input_ids"]) & self._has_text(batch["labels"])
            if skipped := int((~usable).sum()):
                batch["labels"] = batch["labels"].masked_fill(~usable[:, None], IGNORED_LABEL)
                self._skipped_pairs += skipped
        # The sentence pointer's losses are means over pairs, so one label stands for each.
        counted = (
            batches if self.args.rewrite else [{"labels": each["labels"].amax(1, keepdim=True)} for each in batches]
        )
        return batches, self._get_num_items_in_batch(counted, device)

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        """Add each loss, both rewards and what the greedy summaries look like to the training logs."""
        if "loss" in logs:
            for name in sorted(self._sums):
                total, count = self.accelerator.reduce(self._sums.pop(name), "sum").tolist()
                logs[name] = total / max(count, 1)
            if self._last_summaries is not None:
                logs.update(_describe(*self._last_summaries))
        if self._skipped_pairs and ("loss" in logs or "train_loss" in logs):
            logger.warning("Skipped %d pairs with an empty source or summary.", self._skipped_pairs)
            logs["skipped_pairs"], self._skipped_pairs = self._skipped_pairs, 0
        super().log(logs, start_time)

    def create_model_card(self, *args: Any, **kwargs: Any) -> None:
        """Write `README.md` into the output folder. Takes the fields of `CardDetails`, as `push_to_hub` does."""
        if self.is_world_process_zero():
            model_card(self, CardDetails(*args, **kwargs)).save(Path(self.args.output_dir, "README.md"))

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        # Stock code pushes a config that names the model's code, but not the code.
        if self.is_world_process_zero() and travels_with_code(self.model.config.architectures):
            write_code(self.args.output_dir)
        super()._push_from_checkpoint(checkpoint_folder)

    def _forward(self, model: nn.Module, inputs: dict[str, Any], rollout: Rollout | None = None, **options: Any) -> Any:
        """All gradients come from here, through the wrapped `model`, which keeps distributed ranks in step."""
        if not self._is_ias:
            samples = rollout.sampled if rollout else None
            return other_models.forward(model, self.model, inputs, samples=samples, **options)
        if rollout is not None:
            options.update(drafts=rollout.drafts, samples=rollout.sampled)
        return model(**inputs, **options, **({} if self.args.rewrite else {"rewrite": False}))

    def _generating_step(self, model: nn.Module, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        """Stock code writes the library's defaults, such as one beam, into settings that are then saved."""
        settings = self.model.generation_config
        self.model.generation_config = copy.deepcopy(settings)
        try:
            inputs = {**inputs, "rewrite": self.args.rewrite} if self._has_grains else inputs
            return super().prediction_step(model, inputs, False, *args, **kwargs)
        finally:
            self.model.generation_config = settings

    def _check_that_summaries_end(self, batches: list[Any]) -> None:
        end = self.model.config.eos_token_id
        if batches and not any((batch["labels"] == end).any() for batch in batches):
            raise ValueError(
                f"No labels of the first step hold eos_token_id={end}, so the model would never learn to stop. "
                "Tokenize with special tokens, and after IASConfig.from_preset has seen the tokenizer."
            )

    def _passes(self, most: int) -> int:
        passes = most if self.has_started("iterations") else 1
        # By step, so that accumulated batches and ranks agree.
        return passes - self.state.global_step % passes if self.model.config.vary_iterations else passes

    def _scheduled_options(self) -> dict[str, Any]:
        if not self._is_ias:
            return {}
        config = self.model.config
        coverage_weight = config.coverage_loss_weight if self.has_started("coverage") else 0.0
        return {"num_iterations": self._passes(config.num_iterations), "coverage_loss_weight": coverage_weight}

    def _roll_out(self, inputs: dict[str, Any], options: dict[str, Any]) -> Rollout:
        sources = inputs["input_ids"], inputs.get("attention_mask")
        sizes = self.args.rl_num_samples, self.args.rl_max_new_tokens
        with self.accelerator.autocast():
            if self._is_ias:
                return roll_out(self.model, *sources, options["num_iterations"], *sizes)
            return other_models.roll_out(self.model, *sources, *sizes)

    def _self_critical_loss(self, rollout: Rollout, sampled_log_probs: Tensor, labels: Tensor) -> Tensor:
        references, greedy = self._decode(labels), self._decode(rollout.greedy)
        reward_function = self.reward_function or rouge_l_reward
        greedy_rewards = rewards_of(reward_function, greedy, references)
        sampled_rewards = rewards_of(reward_function, self._decode(rollout.sampled), references)
        usable = (labels != IGNORED_LABEL).any(dim=1).cpu()
        lengths = torch.tensor([len(summary.split()) for summary in greedy])
        averages = {"reward_greedy": greedy_rewards[:, 0], "reward_sample": sampled_rewards.mean(dim=1)}
        for name, values in {**averages, "summary_length": lengths}.items():
            self._record(name, values[usable].sum(), usable.sum())
        self._last_summaries = greedy, references
        return self_critical_loss(
            sampled_log_probs, sampled_rewards.where(usable[:, None], greedy_rewards), greedy_rewards
        )

    def _record(self, name: str, total: Tensor, count: Tensor) -> None:
        self._sums[name] += torch.stack([total.float(), count.to(total.device).float()]).to(self.args.device)

    def _has_text(self, ids: Tensor) -> Tensor:
        marks = [IGNORED_LABEL]
        for owner in filter(None, (self.model.config, self.processing_class)):
            found = (getattr(owner, f"{name}_token_id", None) for name in ("pad", "eos", "bos", "cls"))
            marks += [token for token in found if isinstance(token, int)]
        return ~torch.isin(ids, ids.new_tensor(marks)).all(dim=1)

    def _decode(self, labels: Tensor) -> list[str]:
        rows = [[token for token in row if token != IGNORED_LABEL] for row in labels.tolist()]
        return self.processing_class.batch_decode(rows, skip_special_tokens=True, clean_up_tokenization_spaces=False)


def _describe(summaries: list[str], references: list[str]) -> dict[str, float]:
    """Signs that the reward is being gamed, from the latest batch."""
    return {**rouge(summaries, references), "repetition": summary_statistics(summaries)["repeated_trigrams"]}

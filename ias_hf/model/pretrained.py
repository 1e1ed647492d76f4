"""What transformers expects of any model, beyond `forward` and `generate`: safe loading, resizing and an encoder."""

import os
from collections.abc import Collection, Mapping
from typing import Any

from safetensors import SafetensorError
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from .configuration_ias import IASConfig
from .memory import Memory
from .remote_code import MODEL_CLASS
from .text_tokenizer import copy_tokenizer, load_tokenizer, save_tokenizer
from .vocabulary import check_tokenizer

# Parts that start with next to no effect, so a checkpoint trained without one can be loaded with it switched on.
_ADDABLE_PARTS = (("gate.", "iterative_unit."), ("decoder.attention.coverage.",), ("sentence_pointer.",))
_READING_MODULES = ("embeddings", "source_features", "encoder", "gate", "iterative_unit")


class EncoderWithDrafts(nn.Module):
    """All that comes before the last pass's decoding, drafts included, as the module that `get_encoder` gives."""

    main_input_name = "input_ids"

    def __init__(self, model: PreTrainedModel) -> None:
        super().__init__()
        self._encode = model.encode
        for name, module in model.named_children():
            if name in _READING_MODULES:  # so that scripts can freeze the encoder's `parameters()`
                self.add_module(name, module)

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor | None = None, num_iterations: int | None = None, **_: Any
    ) -> Memory:
        """The `encoder_outputs` of `forward` and `generate`."""
        return self._encode(input_ids, attention_mask, num_iterations, for_beams=True)[0]


class IASPreTrainedModel(PreTrainedModel):
    """The half of `IASForConditionalGeneration` that deals with transformers."""

    config_class = IASConfig
    supports_gradient_checkpointing = True
    gradient_checkpointing = False
    text_tokenizer: Tokenizer | None = None  # see `set_tokenizer`
    _no_split_modules = [MODEL_CLASS]  # the search uses weights across modules, so they stay on one device

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """Load as any model does, but refuse a checkpoint that would leave weights random."""
        wants_report = kwargs.pop("output_loading_info", False)
        allows_new_sizes = kwargs.pop("ignore_mismatched_sizes", False)
        source = pretrained_model_name_or_path
        try:
            model, report = super().from_pretrained(
                source, *args, output_loading_info=True, ignore_mismatched_sizes=True, **kwargs
            )
        except SafetensorError as error:
            raise OSError(f"The weights of {source} are truncated or damaged ({error}). Copy them again.") from error
        if report["mismatched_keys"] and not allows_new_sizes:
            name, saved, expected = min(report["mismatched_keys"])
            raise ValueError(f"{name} of {source} has shape {list(saved)}, but the config asks for {list(expected)}.")
        # A subclass may bring new modules to a checkpoint, and transformers reports those.
        if cls.__name__ == MODEL_CLASS and (lost := _lost_weights(report["missing_keys"], model.state_dict())):
            raise ValueError(f"{source} lacks weights that its config asks for: {', '.join(lost)}.")
        if not model.config.rewrite and any(name.startswith("sentence_pointer.") for name in report["missing_keys"]):
            raise ValueError(f"{source} lacks the sentence pointer's weights, which rewrite=False needs.")
        model.text_tokenizer = load_tokenizer(source, model.config, kwargs)
        return (model, report) if wants_report else model

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        """Save as any model does, with the model's own copy of its tokenizer."""
        if self.text_tokenizer is not None and kwargs.get("is_main_process", True):
            save_tokenizer(self.text_tokenizer, save_directory)
        super().save_pretrained(save_directory, *args, **kwargs)

    def set_tokenizer(self, tokenizer: PreTrainedTokenizerBase) -> None:
        """Tell the model how its tokens are spelt, which `generate` needs in order to find words and sentences.

        `from_pretrained`, the pipeline and `IASTrainer` do this. Call it for a new model or after adding tokens.
        """
        check_tokenizer(self.config, tokenizer)
        self.text_tokenizer = copy_tokenizer(tokenizer)

    def get_encoder(self, modality: str | None = None) -> EncoderWithDrafts:
        return EncoderWithDrafts(self)

    def get_input_embeddings(self) -> nn.Module:
        return self.embeddings

    def set_input_embeddings(self, embeddings: nn.Embedding) -> None:
        self.embeddings = embeddings

    def get_output_embeddings(self) -> nn.Module:
        return self.output.vocabulary

    def set_output_embeddings(self, vocabulary: Any) -> None:
        self.output.vocabulary = vocabulary

    def _resize_token_embeddings(
        self, new_num_tokens: int | None, pad_to_multiple_of: int | None = None, mean_resizing: bool = True
    ) -> nn.Module:
        if new_num_tokens is not None:
            self.config.check_vocab_size(new_num_tokens)
        embeddings = super()._resize_token_embeddings(new_num_tokens, pad_to_multiple_of, mean_resizing)
        if not self.config.share_embeddings:
            old: nn.Module = self.summary_embeddings
            self.summary_embeddings: nn.Module = self._get_resized_embeddings(
                old, len(embeddings.weight), mean_resizing=mean_resizing
            )
        return embeddings

    def _checkpointed(self, module: nn.Module, *inputs: Tensor) -> Any:
        """With gradient checkpointing on, run `module` again in the backward pass instead of keeping its states."""
        if self.gradient_checkpointing and inputs[0].requires_grad:
            return self._gradient_checkpointing_func(module, *inputs)
        return module(*inputs)


def _lost_weights(missing: Collection[str], weights: Mapping[str, Tensor]) -> list[str]:
    lost = set(missing)
    for prefixes in _ADDABLE_PARTS:
        part = {name for name in weights if name.startswith(prefixes)}
        if part <= lost:
            lost -= part
    return sorted(lost)

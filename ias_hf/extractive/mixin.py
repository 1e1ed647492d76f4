"""The sentence grain behind `generate` and `forward`, which are given token ids and not text."""

from collections.abc import Sequence
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig

from ..generation.mixin import IASGenerationMixin
from ..model.outputs import Draft, IASGenerateOutput
from ..text.document import Sentence, read_sentences
from .losses import SelfCritical, SentenceOutput, sentence_losses
from .options import LENGTH_OPTIONS, SentenceOptions, sentence_options
from .passages import join_sentences
from .selection import Selection, Selector
from .words import Lexicon


class SentenceGenerationMixin(IASGenerationMixin):
    """The half of `IASForConditionalGeneration` that chooses sentences."""

    _lexicon: Lexicon | None = None

    def generate(  # type: ignore[override]
        self,
        inputs: Tensor | None = None,
        generation_config: GenerationConfig | None = None,
        *args: Any,
        output_drafts: bool = False,
        **kwargs: Any,
    ) -> Any:
        """Summarize, with every option of `GenerationMixin.generate` and a few more.

        Args:
            rewrite: True writes word by word, and False chooses whole sentences. By default the config's `rewrite`
                decides, unless an option makes sense at one grain only.
            max_words, num_sentences, ratio: The length of a summary made of sentences.
            num_iterations: K, the number of passes. All but the last write drafts.
            output_drafts: Return an `IASGenerateOutput` whose `drafts` describe every pass, the last included.
        """
        given = {**kwargs, "generation_config": generation_config, "A positional argument": args}
        options = sentence_options(self.config, self.generation_config, given)
        if options is None:
            kwargs = {name: value for name, value in kwargs.items() if name not in ("rewrite", *LENGTH_OPTIONS)}
            return super().generate(inputs, generation_config, *args, output_drafts=output_drafts, **kwargs)

        input_ids = kwargs.get("input_ids") if inputs is None else inputs
        texts = self._texts(input_ids, kwargs.get("attention_mask"))
        selections = self.selector(options)(list(map(read_sentences, texts)))
        selections = [self.until_stopped(each, kwargs.get("stopping_criteria")) for each in selections]
        summaries = [summary for selection in selections for summary in selection.summaries]
        sequences = self.as_sequences(summaries, kwargs.get("pad_token_id"), kwargs.get("streamer"))
        if output_drafts:
            assert input_ids is not None
            drafts = self._sentence_drafts(input_ids, kwargs.get("attention_mask"), texts, selections)
            return IASGenerateOutput(sequences, drafts)
        layers = (kwargs, vars(generation_config or self.generation_config), vars(self.generation_config))
        wishes = [layer.get("return_dict_in_generate") for layer in layers]
        return IASGenerateOutput(sequences) if next((each for each in wishes if each is not None), False) else sequences

    def selector(self, options: SentenceOptions, batch_size: int | None = None) -> Selector:
        """What chooses sentences from texts under these options."""
        passes = self.config.sentence_iterations if options.num_iterations is None else options.num_iterations
        self.config.check_iterations(passes, for_sentences=True)
        return Selector(self.sentence_pointer, self.lexicon, self.config, passes, options, batch_size)

    def until_stopped(self, selection: Selection, criteria: Sequence[Any] | None) -> Selection:
        """End each summary with the sentence in which any of `generate`'s stopping criteria is first met."""
        if not criteria:
            return selection

        def kept(summary: list[Sentence]) -> list[Sentence]:
            seen = 1
            for count in range(1, len(summary)):
                tokens = self.as_sequences([summary[:count]])[:, :-1]
                prefixes = (tokens[:, :length] for length in range(seen + 1, tokens.shape[1] + 1))
                if any(criterion(prefix, None) for prefix in prefixes for criterion in criteria):
                    return summary[:count]
                seen = tokens.shape[1]
            return summary

        return selection._replace(summaries=list(map(kept, selection.summaries)))

    @property
    def lexicon(self) -> Lexicon:
        if self.text_tokenizer is None:
            raise ValueError("Choosing sentences needs the model's tokenizer. Call model.set_tokenizer(tokenizer).")
        if not self.text_tokenizer.encode_special_tokens:  # a copy or pickle of a tokenizer forgets this
            self.text_tokenizer.encode_special_tokens = True
        if self._lexicon is None or self._lexicon.tokenizer is not self.text_tokenizer:
            self._lexicon = Lexicon(self.text_tokenizer)
        return self._lexicon

    def _sentence_losses(
        self,
        input_ids: Tensor | None,
        attention_mask: Tensor | None,
        labels: Tensor | None,
        num_iterations: int | None,
        self_critical: SelfCritical | None,
    ) -> SentenceOutput:
        """Means over the pairs whose source and summary both have text."""
        if not self.config.use_sentence_pointer or labels is None:
            raise ValueError("forward(rewrite=False) needs labels, and a model with use_sentence_pointer=True.")
        sources, summaries = (
            map(read_sentences, self._texts(input_ids, attention_mask)),
            self._texts(labels, labels >= 0),
        )
        pairs = [pair for pair in zip(sources, summaries, strict=True) if pair[0] and pair[1].strip()]
        return sentence_losses(self.selector(SentenceOptions(num_iterations=num_iterations)), pairs, self_critical)

    def _texts(self, ids: Tensor | None, mask: Tensor | None) -> list[str]:
        if ids is None or ids.dim() != 2 or not len(ids) or (mask is not None and mask.shape != ids.shape):
            raise ValueError("The model needs input_ids of shape [batch of 1 or more, length], and a mask to match.")
        tokenizer, rows = self.lexicon.tokenizer, ids.cpu().numpy()
        if ids.numel() and (largest := int(rows.max())) >= tokenizer.get_vocab_size():
            raise ValueError(
                f"Token id {largest} is not in the model's tokenizer. If you added tokens, call "
                "model.set_tokenizer(tokenizer)."
            )
        kept = rows != self.config.pad_token_id if mask is None else mask.cpu().numpy() != 0
        return tokenizer.decode_batch([row[keep].tolist() for row, keep in zip(rows, kept, strict=True)])

    def as_sequences(
        self, summaries: Sequence[Sequence[Sentence]], pad_token: int | None = None, streamer: Any = None
    ) -> Tensor:
        """The token ids [R, 1 + T] of summaries made of sentences, as any search gives or streams them."""
        config, texts = self.config, [join_sentences([each.text for each in summary]) for summary in summaries]
        encodings = self.lexicon.tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        rows = [torch.tensor([config.decoder_start_token_id, *each.ids, config.eos_token_id]) for each in encodings]
        padding = config.pad_token_id if pad_token is None else pad_token
        sequences = pad_sequence(rows, batch_first=True, padding_value=padding)
        if streamer is not None:
            stream(sequences, streamer)
        return sequences.to(self.device)

    def _sentence_drafts(
        self, input_ids: Tensor, mask: Tensor | None, texts: list[str], selections: list[Selection]
    ) -> tuple[Draft, ...]:
        """Each token of a draft is copied, and attends evenly to the source tokens of its sentence."""
        tokenizer = self.lexicon.tokenizer
        special = [id for id, token in tokenizer.get_added_tokens_decoder().items() if token.special]
        is_text = ~torch.isin(input_ids, input_ids.new_tensor(special)) & (True if mask is None else mask != 0)
        token_ends = torch.zeros(input_ids.shape, dtype=torch.long)  # [B, S] offsets in the text, 0 outside it
        for row, text in enumerate(texts):
            positions, offsets = (
                is_text[row].nonzero()[:, 0].cpu(),
                tokenizer.encode(text, add_special_tokens=False).offsets,
            )
            count = min(len(positions), len(offsets))
            token_ends[row, positions[:count]] = torch.tensor([end for _, end in offsets[:count]], dtype=torch.long)

        passes = [
            [(row, [each.sentences[at] for at in each.passes[k]]) for row, each in enumerate(selections)]
            for k in range(len(selections[0].passes) - 1)
        ]
        passes.append([(row, summary) for row, each in enumerate(selections) for summary in each.summaries])
        drafts = []
        for rows in passes:
            sequences = self.as_sequences([summary for _, summary in rows])
            attention = torch.zeros(len(rows), sequences.shape[1] - 1, input_ids.shape[1])
            for weights, (row, summary) in zip(attention, rows, strict=True):
                _attend_to_sentences(weights, summary, token_ends[row], tokenizer)
            attention = attention.to(self.device)
            drafts.append(Draft(sequences, attention, attention.any(dim=-1).float()))
        return tuple(drafts)


def stream(sequences: Tensor, streamer: Any) -> None:
    """Hand finished [R, T] sequences to a streamer step by step, as a search would."""
    for step in sequences.T:
        streamer.put(step)
    streamer.end()


def _attend_to_sentences(
    weights: Tensor, summary: Sequence[Sentence], token_ends: Tensor, tokenizer: Tokenizer
) -> None:
    """Fill in one summary's [T, S] attention."""
    written = tokenizer.encode(join_sentences([each.text for each in summary]), add_special_tokens=False)
    written_ends, start = torch.tensor([end for _, end in written.offsets]), 0
    for sentence in summary:
        steps = ((written_ends > start) & (written_ends <= start + len(sentence.text))).nonzero()[:, 0]
        inside = (token_ends > sentence.start) & (token_ends <= sentence.end)
        weights[steps] = inside / inside.sum().clamp(min=1)
        start += len(sentence.text) + 1

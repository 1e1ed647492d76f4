"""The model: K passes of reading and writing (Algorithm 1), and the supervised loss of the last.

It implements Li, Zhang, Chen, Cao and Jia, "Improving Abstractive Summarization with Iterative Representation", whose
equation numbers the code cites, and Patil et al., "Summa: A Text Summarizer using LSTM based Encoder-Decoder
Architecture with Attention Mechanism".
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from .extractive.losses import SelfCritical
from .extractive.mixin import SentenceGenerationMixin
from .extractive.pointer import SentencePointer
from .generation.mixin import DEFAULT_MAX_LENGTH
from .generation.search import DecoderModules, Hypotheses, SearchConfig, decode, decode_drafts
from .model.attention import coverage_penalty, salience_penalty
from .model.configuration_ias import IASConfig
from .model.decoder import Decoder, DecoderState, Decoding, Steps
from .model.encoder import Encoder, SourceFeatures
from .model.iteration import IterativeUnit, SelectiveGate, gated_size
from .model.labels import decoder_inputs, left_padding, rolled
from .model.layers import initialize
from .model.memory import Memory
from .model.output_layer import IGNORED_LABEL, OutputLayer
from .model.outputs import DecoderCache, IASOutput
from .model.pretrained import IASPreTrainedModel
from .model.source import Source, masked_mean, prepare_source


class DraftPass(NamedTuple):
    """A pass before the last: what it read, and the draft that it wrote."""

    memory: Memory
    draft: Hypotheses


class IASForConditionalGeneration(IASPreTrainedModel, SentenceGenerationMixin):
    """Iterative Abstractive Summarization, its baselines, and Summa, as set by an `IASConfig`.

    It writes word by word and, if the config has `use_sentence_pointer`, can also choose whole sentences.
    """

    accepts_loss_kwargs = True

    def __init__(self, config: IASConfig) -> None:
        config.check()  # `from_pretrained` assigns its overrides after the config is built
        super().__init__(config)
        self.embeddings = nn.Embedding(config.vocab_size, config.embedding_size)
        if not config.share_embeddings:
            self.summary_embeddings = nn.Embedding(config.vocab_size, config.embedding_size)
        self.source_features = SourceFeatures(config) if config.use_source_features else None
        self.dropout = nn.Dropout(config.dropout)
        self.encoder = Encoder(config)
        if config.gate_position is not None:
            self.gate = SelectiveGate(gated_size(config))
            self.iterative_unit = IterativeUnit(config.memory_size + config.decoder_size, gated_size(config))
        self.decoder = Decoder(config)
        self.output = OutputLayer(config)
        if config.use_sentence_pointer:
            self.sentence_pointer = SentencePointer(config)

        tied_to = "embeddings" if config.share_embeddings else "summary_embeddings"
        self._tied_weights_keys = {"output.vocabulary.weight": f"{tied_to}.weight"}
        # Left unset, Seq2SeqTrainer would write in the library's 20.
        self.generation_config.max_length = DEFAULT_MAX_LENGTH
        self.generation_config._from_model_config = False
        self.model_tags = ["ias", "summarization"]  # for the card that `push_to_hub` writes
        self.post_init()

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        decoder_attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        encoder_outputs: Memory | None = None,
        cache: DecoderCache | None = None,
        num_iterations: int | None = None,
        coverage_loss_weight: float | None = None,
        drafts: Sequence[Hypotheses] | None = None,
        samples: Tensor | None = None,
        num_items_in_batch: Tensor | int | None = None,
        use_cache: bool = False,
        output_logits: bool | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        return_dict: bool | None = None,
        token_type_ids: Tensor | None = None,
        rewrite: bool = True,
        self_critical: SelfCritical | None = None,
        inputs_embeds: None = None,
        decoder_inputs_embeds: None = None,
    ) -> Any:
        """Make the draft passes, then teacher-force the last pass. Returns an `IASOutput`.

        Args:
            labels: [B, T], -100 at padding. They reach the last pass only.
            num_iterations, coverage_loss_weight: Default to the config's.
            drafts: The earlier passes' drafts from `encode`, to use instead of writing them again.
            samples: [B * n, T'], n more summaries of each source, for self-critical training. They add no loss;
                their log-probabilities come back as `sampled_log_probs`.
            num_items_in_batch: The number of label tokens to divide by, when gradients accumulate over batches.
            output_logits: Whether to compute [B, T, V] log-probabilities. By default, unless training with labels.
            token_type_ids: Unused; BERT's tokenizer makes them.
            rewrite: False gives the sentence pointer's losses for these pairs instead, as a `SentenceOutput`.
            self_critical: With `rewrite=False`, also sample choices and compute Eq. 17.
            inputs_embeds, decoder_inputs_embeds: Must be None; PEFT passes them.
        """
        if inputs_embeds is not None or decoder_inputs_embeds is not None:
            raise ValueError("The model copies tokens, so it needs input_ids and cannot take inputs_embeds.")
        if self.training and torch.is_grad_enabled() and (rewrite or self.config.use_sentence_pointer):
            self.config.note_training(rewrite)
        if not rewrite:
            return self._sentence_losses(input_ids, attention_mask, labels, num_iterations, self_critical)
        if decoder_input_ids is None:
            if labels is None:
                raise ValueError("Pass labels or decoder_input_ids, or call generate() to summarize.")
            decoder_input_ids = self.prepare_decoder_input_ids_from_labels(labels)
        if labels is None and decoder_attention_mask is not None and not decoder_attention_mask[:, 0].all():
            raise ValueError("decoder_input_ids must be padded on the right.")
        waits = left_padding(labels, decoder_input_ids, self.config) if cache is None else None
        memory = encoder_outputs or self.encode(input_ids, attention_mask, num_iterations, drafts)[0]
        state, steps = self.teacher_force(
            memory, rolled(decoder_input_ids, waits), cache.state if cache is not None else None
        )
        prediction = self.output(steps)

        fields: dict[str, Any] = {}
        if labels is not None:
            labels = rolled(labels, waits)
            log_probs = self.output.label_log_probs(prediction, memory, labels)
            fields = self._losses(log_probs, steps, memory, labels, coverage_loss_weight, num_items_in_batch)
            fields["label_log_probs"] = rolled(log_probs, waits, back=True)
        if samples is not None:
            fields["sampled_log_probs"] = self._score(memory, samples)
        if output_logits or (output_logits is None and (labels is None or not self.training)):
            logits = self.output.log_probs(prediction, memory).view(*decoder_input_ids.shape, -1)
            fields["logits"] = rolled(logits, waits, back=True)
        if use_cache:
            fields["cache"] = DecoderCache(state, decoder_input_ids.shape[1] + (cache.length if cache else 0))
        if steps.attention is not None and self._wants("output_attentions", output_attentions):
            fields["cross_attentions"] = (rolled(memory.in_caller_order(steps.attention), waits, back=True)[:, None],)
        if self._wants("output_hidden_states", output_hidden_states):
            fields["decoder_hidden_states"] = tuple(rolled(each, waits, back=True) for each in steps[:2])
            fields["encoder_hidden_states"] = (memory.in_caller_order(memory.last_hidden_state.mT).mT,)
        output = IASOutput(**fields)
        return output if self._wants("return_dict", return_dict) else output.to_tuple()

    def encode(
        self,
        input_ids: Tensor | None,
        attention_mask: Tensor | None = None,
        num_iterations: int | None = None,
        drafts: Sequence[Hypotheses] | None = None,
        for_beams: bool = False,
    ) -> tuple[Memory, list[DraftPass]]:
        """Algorithm 1 up to the last pass's reading: its memory, and the K - 1 passes before it.

        With `for_beams`, the last draft pass also writes the config's `num_sampled_drafts`.
        """
        if input_ids is None:
            raise ValueError("The model needs input_ids: it copies tokens, so embeddings alone will not do.")
        config = self.config
        num_iterations = config.num_iterations if num_iterations is None else num_iterations
        config.check_iterations(num_iterations)
        source = prepare_source(input_ids, attention_mask, config)
        embedded = self.embeddings(source.ids)
        if self.source_features is not None:
            embedded = embedded + self.source_features(source)
        embedded = self.dropout(embedded)
        if config.gate_position != "embeddings":  # then the LSTMs read the same in every pass
            ungated, start_state = self._checkpointed(self.encoder, embedded, source.mask)
        if config.gate_position is None:
            return self._remember(source, ungated, start_state), []

        comprehension = embedded.new_zeros(len(embedded), gated_size(config))  # C_0
        passes: list[DraftPass] = []
        search, sampled = self.search_config(config.max_draft_length), None
        while True:
            if config.gate_position == "embeddings":
                states, start_state = self._checkpointed(self.encoder, self.gate(embedded, comprehension), source.mask)
            else:
                states = self.gate(ungated, comprehension)
            memory = self._remember(source, states, start_state)
            if len(passes) == num_iterations - 1:
                return Memory(**memory, sampled_drafts=sampled), passes
            if for_beams and config.num_sampled_drafts and len(passes) == num_iterations - 2:
                draft, sampled = decode_drafts(self.decoder_modules, memory, search, config.num_sampled_drafts)
            else:
                draft = drafts[len(passes)] if drafts else decode(self.decoder_modules, memory, search)
            passes.append(DraftPass(memory, draft))
            document = masked_mean(memory.last_hidden_state, source.mask)  # A_k
            comprehension = self.iterative_unit(document, draft.mean_state, comprehension)  # Eq. 16

    def teacher_force(
        self, memory: Memory, tokens: Tensor, state: DecoderState | None = None
    ) -> tuple[DecoderState, Steps]:
        """Teacher-force [B * G, T] tokens, G rows for each source."""
        tokens = tokens.reshape(len(memory.ids), -1, tokens.shape[1])
        decoding = Decoding(self.decoder, memory)
        embedded = self.dropout(self.decoder_modules.embeddings(tokens))
        return decoding.teacher_force(state or decoding.first_state(tokens.shape[1]), tokens, embedded)

    @property
    def decoder_modules(self) -> DecoderModules:
        embeddings = self.embeddings if self.config.share_embeddings else self.summary_embeddings
        return DecoderModules(embeddings, self.decoder, self.output)

    def search_config(self, max_new_tokens: int) -> SearchConfig:
        """The rules of drafts and self-critical samples: the model's own distribution, up to a length."""
        config = self.config
        return SearchConfig(
            start_token=config.decoder_start_token_id,
            end_token=config.eos_token_id,
            pad_token=config.pad_token_id,
            suppressed_tokens=tuple(config.unwritable_token_ids),
            max_new_tokens=max_new_tokens,
        )

    def prepare_decoder_input_ids_from_labels(self, labels: Tensor) -> Tensor:
        """The start token, and then each row's labels but the last."""
        return decoder_inputs(labels, self.config)

    def _init_weights(self, module: nn.Module) -> None:
        initialize(module)

    def _wants(self, option: str, given: bool | None) -> bool:
        return getattr(self.config, option) if given is None else given

    def _remember(self, source: Source, states: Tensor, start_state: Tensor) -> Memory:
        dtype = self.decoder.gates.weight.dtype  # the decoder runs outside autocast
        states, attention = states.to(dtype), self.decoder.attention
        for_attention = attention.prepare(states, source.mask) if attention is not None else {}
        return Memory(last_hidden_state=states, start_state=start_state.to(dtype), **source._asdict(), **for_attention)

    def _score(self, memory: Memory, labels: Tensor) -> Tensor:
        _, steps = self.teacher_force(memory, self.prepare_decoder_input_ids_from_labels(labels))
        by_source = labels.reshape(len(memory.ids), -1)
        return self.output.label_log_probs(self.output(steps), memory, by_source).view(labels.shape)

    def _losses(
        self,
        log_probs: Tensor,
        steps: Steps,
        memory: Memory,
        labels: Tensor,
        coverage_weight: float | None,
        token_count: Tensor | int | None,
    ) -> dict[str, Tensor]:
        is_real = labels != IGNORED_LABEL
        count = torch.as_tensor(is_real.sum() if token_count is None else token_count).clamp(min=1).squeeze()
        losses = {"likelihood_loss": -log_probs.sum() / count}  # Eq. 11
        total = losses["likelihood_loss"]
        if self.config.use_coverage and steps.attention is not None:
            weight = self.config.coverage_loss_weight if coverage_weight is None else coverage_weight
            attention = steps.attention if weight else steps.attention.detach()
            losses["coverage_loss"] = (coverage_penalty(attention).to(log_probs.dtype) * is_real).sum() / count
            total = total + weight * losses["coverage_loss"]
        if memory.salience is not None:
            # Weighting a source by its summary's length lets this term accumulate like the others.
            penalties = salience_penalty(memory.salience, memory.ids, memory.mask, labels)
            losses["salience_loss"] = (penalties * is_real.sum(dim=1)).sum() / count
            total = total + losses["salience_loss"]
        return {"loss": total, **losses}

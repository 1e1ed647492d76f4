"""What a model reads of each text: all of it, a digest of all of it, or as much as the caller allows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from transformers import PreTrainedConfig

from ..extractive.options import SentenceOptions
from ..extractive.passages import join_sentences
from ..extractive.words import count_words
from ..text.document import Sentence, read_sentences
from ..text.reflow import reflow
from .finishing import Finisher, PreparedSource
from .language import is_foreign
from .long_texts import condense
from .tokenizing import TextEncoder

# The tokens of one read, for IAS and for a Transformer with no table of positions, and of each part of a longer text.
_IAS_READ_LENGTH, _READ_LENGTH, _PART_LENGTH = 4096, 2048, 1024
# A text with more characters than this for each token of a read is long, and tokenizing it whole would waste memory.
_MOST_CHARACTERS_PER_TOKEN = 16
_DIGEST = SentenceOptions(max_words=250)
# The usual length of a rewritten summary, as a share of the config's `summary_words`.
_USUAL_SHARE = 0.65
# Enough to see where the sentence that a cut falls in really ends.
_BEYOND_CUT = 2000


@dataclass(frozen=True)
class SourceReader:
    """Prepares the texts of one call."""

    model: Any
    encoder: TextEncoder
    prefix: str
    max_length: int | None  # the caller's limit on a text's tokens
    summarize_parts: Callable[[Iterable[str], int], Iterator[str]]  # of texts cut to so many tokens

    @staticmethod
    def read_length(config: PreTrainedConfig) -> int:
        """The most tokens that the word-by-word decoder is given at once."""
        return _positions(config) or (_IAS_READ_LENGTH if config.model_type == "ias" else _READ_LENGTH)

    def kept_spans(self, texts: Sequence[str]) -> list[tuple[int, int]]:
        """The characters of each text that the caller's limit keeps."""
        if self.max_length is None:
            return [(0, len(text)) for text in texts]
        return self.encoder.kept_spans(texts, self.max_length)

    def sentences(self, texts: Sequence[str]) -> list[list[Sentence]]:
        """Each text's whole sentences within the caller's limit, or else the one that the limit falls in."""
        documents = []
        for text, (start, end) in zip(texts, self.kept_spans(texts), strict=True):
            sentences = [each for each in read_sentences(text[: end + _BEYOND_CUT]) if each.end > start]
            kept = [each for each in sentences if start <= each.start and each.end <= end]
            documents.append(kept or [each for each in read_sentences(text) if each.end > start][:1])
        return documents

    def read(self, texts: Sequence[str], first_row: int = 0) -> list[PreparedSource]:
        """What the word-by-word decoder reads of each text."""
        config, originals = self.model.config, texts
        if self._is_secondary:
            self._refuse_foreign(texts, first_row)
        tidy = reflow if getattr(config, "reflow_text", False) else _with_plain_line_ends
        texts = list(map(tidy, texts))
        if self.max_length is not None:
            return self._encode(texts, min(self.max_length, _positions(config) or self.max_length))

        length = self.read_length(config)
        most_characters = _MOST_CHARACTERS_PER_TOKEN * length
        sources = self._encode([text if len(text) <= most_characters else "" for text in texts])
        long = [at for at, text in enumerate(texts) if len(text) > most_characters or len(sources[at].ids) > length]
        if long and self._has_pointer:
            chosen = self._digests([originals[at] for at in long])
            digests = [tidy(join_sentences([sentence.text for sentence in digest])) for digest in chosen]
        else:
            # The last quarter is room for the prefix, and for sentences that take more tokens joined than apart.
            part_length = min(_PART_LENGTH, length * 3 // 4)
            wholes, count_tokens = [texts[at] for at in long], self.encoder.count_tokens
            digests = list(
                condense(wholes, part_length, count_tokens, lambda parts: self.summarize_parts(parts, length))
            )
        for at, digest in zip(long, self._encode(digests, length), strict=True):
            sources[at] = digest._replace(is_digest=True)
        return sources

    def digest_spans(self, text: str) -> list[tuple[int, int]] | None:
        """Where the sentences of a long text's digest stand in it, if the sentence pointer chose them."""
        return [(each.start, each.end) for each in self._digests([text])[0]] if self._has_pointer else None

    def stays_whole(self, source: PreparedSource, finish: Finisher) -> bool:
        """Whether the text is its own summary: it is blank, or shorter than what a news model would write."""
        if not source.text or not self._is_secondary or len(source.ids) > finish.limit:
            return not source.text
        is_uncut = self.max_length is None or len(source.ids) < self.max_length
        return is_uncut and count_words(source.text) <= _USUAL_SHARE * self.model.config.summary_words

    @property
    def _has_pointer(self) -> bool:
        config = self.model.config
        return getattr(config, "use_sentence_pointer", False)

    @property
    def _is_secondary(self) -> bool:
        """Whether the decoder is a general one beside a sentence pointer, and not one trained on the user's pairs."""
        return self._has_pointer and not self.model.config.rewrite

    def _refuse_foreign(self, texts: Sequence[str], first_row: int) -> None:
        for row, text in enumerate(texts, first_row):
            if is_foreign(text, self.encoder.count_tokens):
                raise ValueError(
                    f"Text {row} is in a language that this model cannot rewrite. Leave out rewrite to get whole "
                    "sentences, or train a model on that language."
                )

    def _digests(self, texts: Sequence[str]) -> list[list[Sentence]]:
        return [each.summaries[0] for each in self.model.selector(_DIGEST)(list(map(read_sentences, texts)))]

    def _encode(self, texts: Sequence[str], max_length: int | None = None) -> list[PreparedSource]:
        encodings = self.encoder.encode([self.prefix + text for text in texts], max_length)
        return [PreparedSource(text, encoding.ids) for text, encoding in zip(texts, encodings, strict=True)]


def _positions(config: PreTrainedConfig) -> int | None:
    """The size of the encoder's table of positions, if it has one."""
    if (encoder := getattr(config, "encoder", None)) is not None and (size := _positions(encoder)):  # as in bert2bert
        return size - 2 * ("roberta" in encoder.model_type)  # RoBERTa counts positions from 2
    return getattr(config, "max_encoder_position_embeddings", getattr(config, "max_position_embeddings", None))


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").strip()

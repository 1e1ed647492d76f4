"""Other systems, each as a function from a list of texts to their summaries."""

import re
from pathlib import Path

import ctranslate2
import torch
from measuring import SEARCH
from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
from sumy.nlp.stemmers import Stemmer
from sumy.summarizers.text_rank import TextRankSummarizer
from sumy.utils import get_stop_words
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from ias_hf.text.document import read_sentences

T5, BART = "google-t5/t5-small", "facebook/bart-large-cnn"


def ctranslate2_t5(folder, workers):
    """t5-small in int8, with torch's threads split among that many workers. It takes a batch size and beams too."""
    if not Path(folder, "model.bin").exists():
        ctranslate2.converters.TransformersConverter(T5).convert(folder, quantization="int8", force=True)
    threads = {"inter_threads": workers, "intra_threads": torch.get_num_threads() // workers}
    translator = ctranslate2.Translator(folder, compute_type="int8", **threads)
    tokenizer = AutoTokenizer.from_pretrained(T5)

    def summarize(texts, batch_size=1, beams=SEARCH["num_beams"]):
        sources = tokenizer([f"summarize: {text}" for text in texts], verbose=False)
        results = translator.translate_batch(
            [tokenizer.convert_ids_to_tokens(ids) for ids in sources["input_ids"]],
            max_batch_size=batch_size,
            beam_size=beams,
            no_repeat_ngram_size=SEARCH["no_repeat_ngram_size"],
            min_decoding_length=SEARCH["min_new_tokens"],
            max_decoding_length=SEARCH["max_new_tokens"],
        )
        return [tokenizer.convert_tokens_to_string(result.hypotheses[0]) for result in results]

    return summarize


def in_transformers(name):
    """A model with its own search settings, which summarizes its texts as one batch."""
    model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)

    def summarize(texts):
        sequences = model.generate(**tokenizer(texts, padding=True, return_tensors="pt"))
        return tokenizer.batch_decode(sequences, skip_special_tokens=True)

    return summarize


class _Words:
    """In place of sumy's word tokenizer, which is slower and needs a download."""

    to_words = staticmethod(re.compile(r"[^\W\d_]+").findall)


def text_rank():
    """sumy's TextRank with its English stemmer and stop words, choosing three of our splitter's sentences."""
    summarizer = TextRankSummarizer(Stemmer("english"))
    summarizer.stop_words = get_stop_words("english")

    def summarize(text):
        document = ObjectDocumentModel([Paragraph([Sentence(each.text, _Words) for each in read_sentences(text)])])
        return " ".join(map(str, summarizer(document, 3)))

    return lambda texts: list(map(summarize, texts))

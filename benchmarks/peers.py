"""Other systems, each set up to do the same work as ours."""

import json
import re
import subprocess
import tempfile
from datetime import datetime
from pathlib import Path

import ctranslate2
import torch
from measuring import SEARCH, SOURCE_TOKENS
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

T5, BART = "google-t5/t5-small", "facebook/bart-large-cnn"


def ctranslate2_t5(folder, workers):
    """t5-small in int8, with torch's threads split among that many workers. Returns a function of texts."""
    if not Path(folder, "model.bin").exists():
        ctranslate2.converters.TransformersConverter(T5).convert(folder, quantization="int8", force=True)
    threads = {"inter_threads": workers, "intra_threads": torch.get_num_threads() // workers}
    translator = ctranslate2.Translator(folder, compute_type="int8", **threads)
    tokenizer = AutoTokenizer.from_pretrained(T5)

    def summarize(texts, batch_size):
        sources = tokenizer([f"summarize: {text}" for text in texts], truncation=True, max_length=SOURCE_TOKENS)
        results = translator.translate_batch(
            [tokenizer.convert_ids_to_tokens(ids) for ids in sources["input_ids"]],
            max_batch_size=batch_size,
            beam_size=SEARCH["num_beams"],
            no_repeat_ngram_size=SEARCH["no_repeat_ngram_size"],
            min_decoding_length=SEARCH["min_new_tokens"],
            max_decoding_length=SEARCH["max_new_tokens"],
        )
        return [tokenizer.convert_tokens_to_string(result.hypotheses[0]) for result in results]

    return summarize


def in_transformers(name):
    """A function that summarizes texts as one batch."""
    model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    model.generation_config.update(max_length=None, min_length=None, early_stopping=True)
    prefix = "summarize: " if name == T5 else ""

    def summarize(texts):
        cut = {"truncation": True, "max_length": SOURCE_TOKENS, "padding": True, "return_tensors": "pt"}
        sequences = model.generate(**tokenizer([prefix + text for text in texts], **cut), **SEARCH)
        return tokenizer.batch_decode(sequences, skip_special_tokens=True)

    return summarize


def opennmt_pairs_per_second(python, rows, vocab_size, batch_size, warm_up=1, steps=4):
    """Train OpenNMT-py's pointer-generator, in the environment of `python`, on the same token ids as ours."""
    with tempfile.TemporaryDirectory() as folder:
        for column in ("input_ids", "labels"):  # without our end token: it adds its own
            lines = [" ".join(f"t{token}" for token in row[column][:-1]) for row in rows]
            Path(folder, column).write_text("\n".join(lines) + "\n")
        Path(folder, "vocab").write_text("".join(f"t{token}\t1\n" for token in range(vocab_size)))
        settings = {
            "data": {"corpus": {"path_src": "input_ids", "path_tgt": "labels"}},
            **{"src_vocab": "vocab", "share_vocab": True, "src_vocab_size": vocab_size, "share_embeddings": True},
            **{"encoder_type": "brnn", "layers": 1, "word_vec_size": 256, "hidden_size": 512, "dropout": [0.0]},
            **{"global_attention": "mlp", "copy_attn": True, "reuse_copy_attn": True, "coverage_attn": True},
            **{"lambda_coverage": 1, "optim": "adam", "learning_rate": 0.001, "batch_size": batch_size},
            **{"train_steps": warm_up + steps, "report_every": 1, "save_checkpoint_steps": 0},
            **{"bucket_size": len(rows), "num_workers": 0, "seed": 1},
        }
        Path(folder, "settings.yaml").write_text(json.dumps(settings))
        command = [python, "-m", "onmt.bin.train", "-config", "settings.yaml"]
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    stamps = re.findall(r"\[(\S+ \S+) INFO\] Step +\d+/", run.stderr)
    if len(stamps) < warm_up + steps:
        raise RuntimeError(f"OpenNMT-py failed:\n{run.stderr[-2000:]}")
    first, last = (datetime.strptime(stamps[at], "%Y-%m-%d %H:%M:%S,%f") for at in (warm_up - 1, -1))
    return steps * batch_size / (last - first).total_seconds()

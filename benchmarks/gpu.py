"""Time `generate` on a GPU, beside t5-small's architecture in transformers.

T5's weights are random, so both models are made to write exactly 64 tokens.
"""

import argparse
from unittest import mock

import torch
from measuring import SOURCE_TOKENS, add_data_argument, load_pairs, print_table, seconds
from transformers import AutoModel, AutoTokenizer, T5Config, T5ForConditionalGeneration

import ias_hf

SEARCH = {"num_beams": 4, "no_repeat_ngram_size": 3, "min_new_tokens": 64, "max_new_tokens": 64}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_argument(parser)
    articles, _ = load_pairs(parser.parse_args().articles)
    tokenizer = AutoTokenizer.from_pretrained(ias_hf.DEFAULT_MODEL)
    encoded = tokenizer(articles[:256], truncation=True, max_length=SOURCE_TOKENS, padding=True, return_tensors="pt")
    ias = AutoModel.from_pretrained(ias_hf.DEFAULT_MODEL).cuda()
    t5 = T5ForConditionalGeneration(T5Config(decoder_start_token_id=0)).to("cuda", torch.bfloat16).eval()

    def report(name, model, **options):
        def milliseconds(count):
            batch = {key: value[:count].cuda() for key, value in encoded.items()}
            model.generate(**batch, **options)
            return 1000 * seconds(lambda: model.generate(**batch, **options), repeats=3)

        return name, f"{milliseconds(1):.0f}", f"{256_000 / milliseconds(256):.0f}"

    print(torch.cuda.get_device_name(), "torch", torch.__version__)
    rows = [
        report("ias-small, sentences", ias),
        report("ias-small, rewriting, one pass", ias, **SEARCH, rewrite=True, num_iterations=1),
        report("ias-small, rewriting, two passes", ias, **SEARCH, rewrite=True),
    ]
    with mock.patch("ias_hf.generation.search.can_replay", return_value=False):
        rows.append(report("One pass, without CUDA graphs", ias, **SEARCH, rewrite=True, num_iterations=1))
    rows.append(report("t5-small's architecture, bf16", t5, **SEARCH))
    print_table(["System", "One article, ms", "Batch of 256, articles/s"], rows)


if __name__ == "__main__":
    main()

"""Summarize a folder of Parquet files on every core of a Ray cluster, or of this machine if there is none.

pip install "ray[data]"
python examples/summarize_with_ray.py articles/ summaries/ --text-column text
"""

import argparse

import pyarrow
import ray


class Summarize:
    """One for each core, so the model loads once and no core waits for another's interpreter lock."""

    def __init__(self, model, column):
        import torch
        from transformers import pipeline

        import ias_hf

        torch.set_num_threads(1)
        self.summarizer, self.column = pipeline("summarization", model=model or ias_hf.DEFAULT_MODEL), column

    def __call__(self, table):
        results = self.summarizer(table[self.column].to_pylist())
        return table.append_column("generated_summary", pyarrow.array([each["summary_text"] for each in results]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("input_dir")
    parser.add_argument("output_dir", help="on a cluster, storage that every machine can reach")
    parser.add_argument("--text-column", default="text")
    parser.add_argument("--model", help="a Hub name, or a folder on every machine (default: the bundled model)")
    options = parser.parse_args()

    ray.data.read_parquet(options.input_dir).map_batches(
        Summarize,
        fn_constructor_args=(options.model, options.text_column),
        batch_size=1024,
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(min_size=1),
        num_cpus=1,
    ).write_parquet(options.output_dir)

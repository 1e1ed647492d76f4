"""Publish a model and its tokenizer, and use them by name. Log in first with `hf auth login`.

python examples/push_to_hub.py runs/tuned your-name/your-summarizer [--public]
"""

import argparse

from transformers import AutoModel, AutoTokenizer, pipeline

import ias_hf  # noqa: F401  (registers the model and the pipeline)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("checkpoint")
parser.add_argument("repository")
parser.add_argument("--public", action="store_true")
options = parser.parse_args()

for part in (AutoModel, AutoTokenizer):
    part.from_pretrained(options.checkpoint).push_to_hub(options.repository, private=not options.public)

summarizer = pipeline("summarization", model=options.repository)
print(summarizer("The council opened a new bridge on Monday. It took two years to build.")[0]["summary_text"])

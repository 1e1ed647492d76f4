"""Replace the gate of Eq. 14-15 with your own, train it with the rest of the bundled model, and load it again.

python examples/own_gate.py pairs.csv runs/own-gate
"""

import argparse

import torch
from transformers import AutoTokenizer, pipeline

import ias_hf
from ias_hf.data import open_table, read_pairs
from ias_hf.model.iteration import gated_size
from ias_hf.model.layers import Affine


class ScalarGate(torch.nn.Module):
    """Opens by one number for each position, where the paper's gate has one for each feature."""

    def __init__(self, config):
        super().__init__()
        self.score = Affine(gated_size(config), 1, initial_bias=-4.0)  # nearly shut, to suit trained weights

    def forward(self, source, comprehension):
        """[B, S, width] from the same and a [B, width] summary of the last pass."""
        comprehension = comprehension[:, None]
        return source + self.score(source * comprehension).sigmoid() * (comprehension - source)


class ScalarGateModel(ias_hf.IASForConditionalGeneration):
    def __init__(self, config):
        super().__init__(config)
        self.gate = ScalarGate(config)
        self.post_init()


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table")
parser.add_argument("output_dir")
parser.add_argument("--steps", type=int, default=500)
options = parser.parse_args()

tokenizer = AutoTokenizer.from_pretrained(ias_hf.DEFAULT_MODEL)
pairs, _ = read_pairs(open_table(options.table))
trainer = ias_hf.IASTrainer(
    ScalarGateModel.from_pretrained(ias_hf.DEFAULT_MODEL),  # transformers reports the gate's weights as new
    ias_hf.IASTrainingArguments(options.output_dir, max_steps=options.steps, learning_rate=1e-3),
    train_dataset=[tokenizer(pair.text, text_target=pair.summary, truncation=True, max_length=400) for pair in pairs],
    processing_class=tokenizer,
)
trainer.train()
trainer.save_model()

# The Auto classes know only the stock gate, so this checkpoint loads through its own class.
model = ScalarGateModel.from_pretrained(options.output_dir)
print(pipeline("summarization", model=model, tokenizer=tokenizer)(pairs[0].text)[0]["summary_text"])

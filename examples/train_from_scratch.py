"""Train a tokenizer and a model on a table with `text` and `summary` columns.

python examples/train_from_scratch.py pairs.csv runs/scratch
"""

import argparse

import ias_hf
from ias_hf.data import open_table, read_pairs

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table")
parser.add_argument("output_dir")
parser.add_argument("--steps", type=int, default=2000)
options = parser.parse_args()

pairs, _ = read_pairs(open_table(options.table))
tokenizer = ias_hf.train_tokenizer(text for pair in pairs for text in (pair.text, pair.summary))
model = ias_hf.IASForConditionalGeneration(ias_hf.IASConfig.from_preset("ias-small", tokenizer=tokenizer))

args = ias_hf.IASTrainingArguments(
    options.output_dir,
    max_steps=options.steps,
    per_device_train_batch_size=32,
    learning_rate=4e-3,
    iterations_start_step=0.5,
    coverage_start_step=0.7,
)
dataset = [tokenizer(pair.text, text_target=pair.summary, truncation=True, max_length=400) for pair in pairs]
trainer = ias_hf.IASTrainer(model, args, train_dataset=dataset, processing_class=tokenizer)
trainer.train()
trainer.save_model()
trainer.create_model_card(dataset=options.table)

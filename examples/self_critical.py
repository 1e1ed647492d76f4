"""Fine-tune towards a reward of your own: here ROUGE-L, less a little for each word beyond the reference's length.

python examples/self_critical.py pairs.csv runs/rewarded [--model runs/tuned]
"""

import argparse

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import ias_hf
from ias_hf.data import open_table, read_pairs
from ias_hf.training.self_critical import rouge_l_reward

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table")
parser.add_argument("output_dir")
parser.add_argument("--model", default=ias_hf.DEFAULT_MODEL, help="any trained encoder-decoder model")
parser.add_argument("--steps", type=int, default=200)
options = parser.parse_args()


def brief_and_faithful(summaries, references):
    scored = zip(rouge_l_reward(summaries, references), summaries, references, strict=True)
    return [score - 0.005 * max(0, len(ours.split()) - len(theirs.split())) for score, ours, theirs in scored]


tokenizer = AutoTokenizer.from_pretrained(options.model)
pairs, _ = read_pairs(open_table(options.table))
trainer = ias_hf.IASTrainer(
    AutoModelForSeq2SeqLM.from_pretrained(options.model),
    ias_hf.IASTrainingArguments(
        options.output_dir, max_steps=options.steps, learning_rate=3e-4, rl_weight=0.97, logging_steps=0.1
    ),
    train_dataset=[tokenizer(pair.text, text_target=pair.summary, truncation=True, max_length=400) for pair in pairs],
    processing_class=tokenizer,
    reward_function=brief_and_faithful,
)
trainer.train()
trainer.save_model()

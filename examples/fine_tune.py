"""Fine-tune the bundled model with transformers' own `Seq2SeqTrainer`, as one would T5 or BART.

python examples/fine_tune.py pairs.csv runs/tuned
"""

import argparse

from transformers import (
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    DataCollatorForSeq2Seq,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
)

import ias_hf
from ias_hf.data import hold_out, open_table, read_pairs
from ias_hf.evaluation import rouge_metrics

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table")
parser.add_argument("output_dir")
parser.add_argument("--steps", type=int, default=500)
options = parser.parse_args()

tokenizer = AutoTokenizer.from_pretrained(ias_hf.DEFAULT_MODEL)
model = AutoModelForSeq2SeqLM.from_pretrained(ias_hf.DEFAULT_MODEL)
pairs, _ = read_pairs(open_table(options.table))
train, validation = (
    [tokenizer(pair.text, text_target=pair.summary, truncation=True, max_length=400) for pair in part]
    for part in hold_out(pairs, size=max(1, len(pairs) // 20), seed=0)
)

trainer = Seq2SeqTrainer(
    model,
    Seq2SeqTrainingArguments(
        options.output_dir, max_steps=options.steps, learning_rate=1e-3, predict_with_generate=True
    ),
    data_collator=DataCollatorForSeq2Seq(tokenizer, model),
    train_dataset=train,
    eval_dataset=validation,
    processing_class=tokenizer,
    compute_metrics=rouge_metrics(tokenizer),
)
trainer.train()
print(trainer.evaluate())
trainer.save_model()

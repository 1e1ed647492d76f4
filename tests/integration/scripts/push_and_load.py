"""Push a checkpoint to the Hub in every way, and write what each repository then summarizes to `results.json`."""

import json
import runpy
import sys
from pathlib import Path

from corpus import arguments, encoded, meetings
from transformers import AutoModel, AutoTokenizer, pipeline

import ias_hf
from ias_hf.evaluation import rouge_metrics

example, checkpoint, *texts = sys.argv[1:]
sys.argv = [example, checkpoint, "someone/pushed"]
runpy.run_path(example)

model, tokenizer = AutoModel.from_pretrained(checkpoint), AutoTokenizer.from_pretrained(checkpoint)
for part in (model, tokenizer):
    part.save_pretrained("saved", push_to_hub=True, repo_id="someone/saved")

dataset = encoded(meetings(8), tokenizer)
pushing = {"push_to_hub": True, "hub_model_id": "someone/trained", "save_strategy": "steps", "save_steps": 1}
# The weights stay as they are, so that every repository must give the same summaries.
args = arguments(Path("trained").resolve(), max_steps=2, learning_rate=0, predict_with_generate=True, **pushing)
trainer = ias_hf.IASTrainer(
    model, args, train_dataset=dataset, processing_class=tokenizer, compute_metrics=rouge_metrics(tokenizer)
)
trainer.train()
trainer.evaluate(dataset)
trainer.push_to_hub(dataset_tags="someone/meetings", language="en", license="apache-2.0")

results = {name: pipeline("summarization", model=f"someone/{name}")(texts) for name in ("pushed", "saved", "trained")}
results["module"] = type(AutoModel.from_pretrained("someone/trained")).__module__
Path("results.json").write_text(json.dumps(results))

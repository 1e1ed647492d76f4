"""Use a checkpoint through its own code, save it again and use the copies. Writes the summaries to `results.json`."""

import json
import sys
from pathlib import Path

# Where these are installed, make importing them fail.
sys.modules.update(dict.fromkeys(["ias_hf", "accelerate", "datasets", "evaluate", "nltk", "numba", "scipy"]))

from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer, pipeline  # noqa: E402

checkpoint, *texts = sys.argv[1:]
trusted = {"trust_remote_code": True}
summarizer = pipeline("summarization", model=checkpoint, **trusted)
tokenizer = AutoTokenizer.from_pretrained(checkpoint, **trusted)
results = {"pipeline": summarizer(texts)}
summarizer.save_pretrained("saved-by-pipeline")
for auto_class in (AutoModel, AutoModelForSeq2SeqLM):
    model = auto_class.from_pretrained(checkpoint, **trusted)
    written = model.generate(**tokenizer(texts, padding=True, return_tensors="pt"), num_beams=4)
    decoded = tokenizer.batch_decode(written, skip_special_tokens=True)
    results[auto_class.__name__] = [{"summary_text": summary} for summary in decoded]

for part in (model, tokenizer):
    part.save_pretrained("saved-by-model")
for copy in ("saved-by-pipeline", "saved-by-model"):
    results[copy] = pipeline("summarization", model=copy, **trusted)(texts)
Path("results.json").write_text(json.dumps(results))

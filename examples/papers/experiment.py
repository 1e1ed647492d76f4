"""Trains rows on equal terms and has them summarize. All that is finished stays on disk and is not done again."""

import hashlib
import json
import math
import time

import torch
from options import read_split
from recipes import COVERAGE_START, RL_START, RL_WEIGHT
from transformers import AutoModel, AutoTokenizer, TrainerCallback, pipeline, set_seed

import ias_hf
from ias_hf.data import atomic_output
from ias_hf.model.output_layer import IGNORED_LABEL
from ias_hf.training.checkpoints import whole_checkpoints
from ias_hf.training.fit.batches import PairEncoder, training_batches
from ias_hf.training.fit.staged_trainer import has_fast_bf16

TOKENIZER_PAIRS = 20_000
ROW_SETTINGS = {"use_attention", "use_pointer", "use_coverage", "num_iterations"}
WORDS_ONLY = {"use_sentence_pointer": False, "rewrite": True}  # as in the papers


class Experiment:
    def __init__(self, options, corpus, recipe):
        given = {"batch_size": options.batch_size, "learning_rate": options.learning_rate}
        given = {name: value for name, value in given.items() if value is not None}
        self.recipe = recipe._replace(**given, config=recipe.config | dict(options.set))
        self.options, self.corpus, self.folder = options, corpus, options.output_dir
        self.train, self.test = read_split(options, "train"), read_split(options, "test")
        self.validation = read_split(options, "validation") if recipe.validates else []
        epoch = math.ceil(len(self.train) / self.recipe.batch_size)
        self.steps = math.ceil(options.pairs / self.recipe.batch_size) if options.pairs else recipe.epochs * epoch
        self._steps_between_checks = min(epoch, self.steps)
        self._tokenizers = {}

    def run(self, rows):
        """Each row's summaries of the test set, by name. With `--rows` it runs those and exits."""
        by_name = {row.name: row for row in rows}
        for name in set(self.options.rows or ()) - by_name.keys():
            raise SystemExit(f"There is no row {name!r}. Choose from {', '.join(by_name)}.")
        for name in dict(self.options.set).keys() & ROW_SETTINGS.union(*(row.config for row in rows)):
            raise SystemExit(f"{name} is what tells the rows apart, so --set cannot change it.")
        for row in rows:  # a misspelt setting fails here, before the folder is bound to it
            ias_hf.IASConfig.from_preset(row.preset, **self._settings(row))
        self._refuse_other_settings()
        summaries = {name: self.summaries(by_name[name], self.test) for name in self.options.rows or by_name}
        if self.options.rows:
            raise SystemExit
        return summaries

    def summaries(self, row, pairs):
        def summarize(texts):
            summarizer = pipeline("summarization", model=str(self.folder / row.name / "model"))
            lengths = {"max_source_length": self.corpus.source_tokens, "max_new_tokens": self.corpus.summary_tokens}
            results = summarizer(texts, **lengths, **self.corpus.search, whole_sentences=False)
            return [result["summary_text"] for result in results]

        self.record(row)
        return self.predictions(row.name, pairs, summarize)

    def predictions(self, name, pairs, summarize):
        """`summarize(texts)`, saved in a file whose name stands for those texts."""
        texts = [pair.text for pair in pairs]
        file = self.folder / name / f"predictions-{digest(texts)}.jsonl"
        if not file.exists():
            save(file, [{"prediction": summary} for summary in summarize(texts)])
        return [line["prediction"] for line in load(file)]

    def record(self, row):
        """A row's size and training log. It trains first if need be."""
        file = self.folder / row.name / "record.json"
        if not file.exists():
            save(file, [self._train(row)])
        return load(file)[0]

    def accuracy(self, row):
        """A trained row's token accuracy on the test set."""
        folder = self.folder / row.name / "model"
        trainer, encoder = self._trainer(row, AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder))
        return trainer.predict(as_dataset(encoder, self.test)).metrics["test_accuracy"]

    def _settings(self, row):
        settings = WORDS_ONLY | {"max_draft_length": self.corpus.summary_tokens} | self.recipe.config | row.config
        has_gate = ias_hf.IASConfig.from_preset(row.preset).gate_position is not None
        return settings if has_gate else settings | {"gate_position": None}

    def _train(self, row):
        set_seed(self.options.seed)
        for stale in (self.folder / row.name).glob("predictions-*"):
            stale.unlink()
        settings = self._settings(row)
        tokenizer = self._tokenizer(ias_hf.IASConfig.from_preset(row.preset, **settings).vocab_size)
        settings.pop("vocab_size", None)  # a small corpus has fewer tokens than asked for
        model = ias_hf.IASForConditionalGeneration(ias_hf.IASConfig.from_preset(row.preset, tokenizer, **settings))
        trainer, encoder = self._trainer(row, model, tokenizer)
        checkpoints = self._checkpoints(row)
        done = max(checkpoints, default=0)
        trainer.batches = training_batches(self.train, encoder, self.recipe.batch_size, self.options.seed, done)
        trainer.train(resume_from_checkpoint=checkpoints.get(done))
        trainer.save_model(self.folder / row.name / "model")
        return {
            "parameters": model.num_parameters(),
            "device": model.device.type,
            "kept_step": trainer.state.best_global_step or self.steps,
            "log": trainer.state.log_history,
        }

    def _trainer(self, row, model, tokenizer):
        encoder = PairEncoder(tokenizer, model.config, self.corpus.source_tokens, self.corpus.summary_tokens)
        trainer = BatchTrainer(
            model,
            self._arguments(row),
            eval_dataset=as_dataset(encoder, self.validation) or None,
            processing_class=tokenizer,
            compute_metrics=token_accuracy,
            preprocess_logits_for_metrics=lambda logits, labels: logits.argmax(dim=-1),
            callbacks=[Stopwatch()],
        )
        return trainer, encoder

    def _arguments(self, row):
        recipe, has_gpu = self.recipe, torch.cuda.is_available()
        decay = {
            "lr_scheduler_type": "warmup_stable_decay",
            "warmup_steps": 0.02,
            "lr_scheduler_kwargs": {"num_decay_steps": self.steps // 2, "decay_type": "linear"},
        }
        checks = {"eval_strategy": "steps", "eval_steps": self._steps_between_checks, "load_best_model_at_end": True}
        return ias_hf.IASTrainingArguments(
            self.folder / row.name,
            max_steps=self.steps,
            per_device_train_batch_size=recipe.batch_size,
            learning_rate=recipe.learning_rate,
            optim=recipe.optimizer,
            **(decay if recipe.decays else {"lr_scheduler_type": "constant"}),
            **(checks if recipe.validates else {}),
            coverage_start_step=COVERAGE_START,
            rl_weight=RL_WEIGHT if row.self_critical else 0,
            rl_start_step=self._rl_start(),
            rl_max_new_tokens=self.corpus.summary_tokens,
            use_cpu=not has_gpu,
            bf16=not has_gpu and has_fast_bf16(torch.device("cpu")),
            dataloader_pin_memory=has_gpu,
            ignore_data_skip=True,
            logging_steps=max(1, self.steps // 50),
            save_steps=self._steps_between_checks if recipe.validates else max(1, self._rl_start() // 4),
            save_total_limit=3,
            seed=self.options.seed,
            disable_tqdm=True,
        )

    def _rl_start(self):
        return int(RL_START * self.steps / 4) * 4  # at the fourth checkpoint

    def _checkpoints(self, row):
        """Until its reward comes in, a self-critical row is the same run as the row without, and can resume from it."""
        shared = whole_checkpoints(self.folder / row.name.removesuffix("-rl"), self._rl_start() + 1)
        return shared | whole_checkpoints(self.folder / row.name, self.steps)

    def _tokenizer(self, size):
        if size not in self._tokenizers:
            texts = [text for pair in self.train[:TOKENIZER_PAIRS] for text in (pair.text, pair.summary)]
            self._tokenizers[size] = ias_hf.train_tokenizer(texts, size)
        return self._tokenizers[size]

    def _refuse_other_settings(self):
        data = digest([text for pair in self.train + self.validation for text in (pair.text, pair.summary)])
        settings = {**self.recipe._asdict(), **self.corpus._asdict(), "steps": self.steps, "data": data}
        settings |= {"seed": self.options.seed, "stages": [COVERAGE_START, RL_START, RL_WEIGHT]}
        file = self.folder / "settings.json"
        if not file.exists():
            save(file, [settings])
        elif changed := [name for name, value in load(file)[0].items() if value != settings[name]]:
            raise SystemExit(f"{self.folder} holds rows with other settings ({', '.join(changed)}). Use a new folder.")


class BatchTrainer(ias_hf.IASTrainer):
    """Takes ready `batches`, so that every row sees the same pairs in the same order, also after a restart."""

    def get_train_dataloader(self):
        return self.batches


class Stopwatch(TrainerCallback):
    """Adds the processor time since the last line of the log to each, so that the sum outlasts a restart."""

    def on_train_begin(self, args, state, control, **kwargs):
        self.last = time.process_time()

    def on_log(self, args, state, control, **kwargs):
        before, self.last = self.last, time.process_time()
        state.log_history[-1]["seconds"] = self.last - before


def as_dataset(encoder, pairs):
    return [{"input_ids": ids.tolist(), "labels": labels.tolist()} for ids, labels in encoder.encode(pairs)]


def token_accuracy(results):
    """The share of a reference's tokens that the model ranks first, given those before. Padding does not count."""
    is_real = results.label_ids != IGNORED_LABEL
    return {"accuracy": float((results.predictions == results.label_ids)[is_real].mean())}


def digest(texts):
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:8]


def save(file, lines):
    file.parent.mkdir(parents=True, exist_ok=True)
    with atomic_output(file) as temporary:
        temporary.write_text("".join(json.dumps(line) + "\n" for line in lines))


def load(file):
    return [json.loads(line) for line in file.read_text().splitlines()]

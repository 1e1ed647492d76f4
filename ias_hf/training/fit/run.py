"""`fit`: the whole run, from tables to a saved model."""

import os
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import GenerationConfig, PreTrainedModel, pipeline, set_seed

from ...data import InputError, Table, open_table
from ...data.streams import StrPath
from ...model.configuration_ias import IASConfig
from ...pipeline.planning import task_defaults
from ...pipeline.summarization import default_device
from . import clock
from .batches import PairEncoder, training_batches
from .model_folder import write_model
from .options import FitOptions, option_name
from .report import FitReport, pick_samples, score
from .schedule import Stage
from .settings import Settings, derive_settings, summary_words_for
from .splits import Splits, read_splits
from .stage_callback import SCORING_SHARE, StageCallback
from .staged_trainer import StagedTrainer
from .starting_point import StartingPoint, starting_point
from .teacher import Teacher, label_splits
from .validation import Validator
from .workspace import Workspace

Tables = StrPath | Table | Sequence[StrPath | Table]


def fit(
    train: Tables,
    output_dir: StrPath,
    validation: Tables = (),
    *,
    overwrite: bool = False,
    device: str | torch.device | None = None,
    say: Callable[[str], object] = lambda line: None,
    **options: Any,
) -> FitReport:
    """Train a summarizer on the pairs in `train`, save it in `output_dir`, and report how good it is.

    After an interruption the same call resumes. A problem that the caller can fix raises `InputError`.

    Args:
        train, validation: Paths of tables, or the results of `open_table` or `open_dataset`; one or several.
            Validation pairs choose the checkpoint, and are held out of `train` if none are given.
        output_dir: The folder for the model. Only files that an earlier run wrote there are ever replaced.
        overwrite: Replace a finished model, or an unfinished run with other data or options.
        device: CUDA if there is one, or else the CPU.
        say: Called with each line of progress, such as `print`.
        options: The fields of `FitOptions`, such as `max_minutes=10` or `model="google-t5/t5-small"`.
    """
    started, chosen, teacher = clock.now(), FitOptions(**options), None
    device = torch.device(device or default_device())
    if device.index:  # the Trainer always takes the first
        raise InputError(
            f"Training cannot choose {device}; set CUDA_VISIBLE_DEVICES={device.index} and pass --device cuda"
        )
    workspace = Workspace(Path(output_dir), overwrite)
    with workspace.claimed(), _seeded(chosen.seed):
        tables = _opened(train)
        splits = read_splits(tables, _opened(validation), say, with_summaries=chosen.teacher is None)
        if chosen.teacher is not None:
            splits, teacher = label_splits(splits, chosen.teacher, device, workspace, say)
            started = clock.now()
            set_seed(chosen.seed)  # a teacher that samples has drawn more in an unbroken run than in a resumed one
        start = starting_point(splits.train, chosen)
        stages = _train(start, splits, chosen, device, workspace, started, say)
        say("Choosing the search settings and scoring the model.")
        report = _conclude(stages, splits, start, teacher)
        with workspace.publishing() as folder:
            write_model(folder, Path(output_dir), stages.trainer, report, tables, teacher)
    return report


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Seed the global random generators, and put the caller's states back afterwards."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    with torch.random.fork_rng(range(torch.cuda.device_count()), device_type="cuda"):
        try:
            set_seed(seed)
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


def _opened(tables: Tables) -> list[Table]:
    several = [tables] if isinstance(tables, str | os.PathLike | Table) else tables
    return [table if isinstance(table, Table) else open_table(table) for table in several]


def _train(
    start: StartingPoint,
    splits: Splits,
    options: FitOptions,
    device: torch.device,
    workspace: Workspace,
    started: float,
    say: Callable[[str], object],
) -> StageCallback:
    model, tokenizer, rewrite = start.model, start.tokenizer, start.grain.rewrite
    saved = workspace.resume(_identity(options, splits, start))
    if saved is not None:  # the device may have changed since, and some settings follow it
        settings = Settings(**saved["settings"])
    else:
        kind = {"rewrite": rewrite, "is_new": start.source is None, "on_cpu": device.type == "cpu"}
        settings = derive_settings(splits.train, tokenizer, model.config, options, **kind)
    _configure(model, settings, splits)
    say(start.reason)
    say(start.grain.describe())
    say(f"The model has {model.num_parameters():,} parameters and {len(tokenizer):,} tokens. {settings.describe()}")

    encoder = PairEncoder(tokenizer, model.config, settings.max_source_length, settings.max_summary_length, rewrite)
    trainer = StagedTrainer(model, tokenizer, settings, options, workspace.scratch, device)
    validator = Validator(model, encoder, splits.validation, settings)
    stages = StageCallback(trainer, validator, splits, options, workspace.save, say)
    if saved is not None:
        stages.restore(saved)
    else:
        stages.begin(clock.now() - started, is_pretrained=start.source is not None)
    if trainer.schedule.stage != Stage.DONE:
        trainer.add_callback(stages)
        trainer.train_on(
            training_batches(splits.train, encoder, settings.batch_size, options.seed, stages.progress.step)
        )
    return stages


def _identity(options: FitOptions, splits: Splits, start: StartingPoint) -> dict[str, Any]:
    """What must not change while a run is unfinished. The checkpoint brings its own weights, which need only fit."""
    shapes = {name: list(weight.shape) for name, weight in start.model.state_dict().items()}
    return {
        **{option_name(name): value for name, value in asdict(options).items()},
        "the data": splits.digest(),
        "the starting model": [shapes, start.tokenizer.get_vocab(), start.grain.rewrite],
    }


def _configure(model: PreTrainedModel, settings: Settings, splits: Splits) -> None:
    """Make the model write as it is about to be trained."""
    config = model.config
    if not isinstance(config, IASConfig):
        # T5's and BART's lengths for news would outrank the generation config.
        prefix = task_defaults(config).prefix
        config.task_specific_params = {"summarization": {"prefix": prefix}} if prefix else None
    else:
        config.note_training(settings.rewrite)
        if settings.rewrite:
            config.max_draft_length = min(config.max_draft_length, settings.max_summary_length)
        else:
            config.summary_words = summary_words_for(splits.train)
    _set_search(model, settings.search)


def _set_search(model: PreTrainedModel, search: dict[str, Any]) -> None:
    """Drop whatever else a fine-tuned model came with, such as a minimum length, but keep its special tokens."""
    if not search:  # choosing sentences takes none of these settings
        return
    old = {name: value for name, value in model.generation_config.to_dict().items() if name.endswith("_token_id")}
    if isinstance(model.config, IASConfig):
        # Given no end token, the Trainer would fill in a list of them, which only the slow search accepts.
        old = {name: getattr(model.config, name) for name in ("pad_token_id", "eos_token_id", "decoder_start_token_id")}
        model.config.rewrite_settings = search if model.config.use_sentence_pointer else None
    else:
        old["use_cache"] = True  # the Trainer switches it off in the config
    model.generation_config = GenerationConfig(**search, **old)


def _conclude(stages: StageCallback, splits: Splits, start: StartingPoint, teacher: Teacher | None) -> FitReport:
    """Go back to the best weights, choose their search, and score them on the test rows."""
    started, validator, progress = clock.now(), stages.validator, stages.progress
    stages.load_weights(stages.best_weights)
    search = validator.best_search(stages.best_check.rouge)
    _set_search(validator.model, search)
    scoring_started = clock.now()
    summaries = validator.summarize_within(SCORING_SHARE * stages.options.max_seconds, splits.test, search)
    speed = len(summaries) / max(clock.now() - scoring_started, 1e-9)
    splits, untuned = splits._replace(test=splits.test[: len(summaries)]), None
    if teacher is not None and start.source is not None and validator.is_ias:
        before = pipeline("summarization", model=start.source, device=validator.model.device, trust_remote_code=False)
        untuned = [result["summary_text"] for result in before([pair.text for pair in splits.test])]
    return FitReport(
        scores=score(summaries, splits, untuned),
        samples=pick_samples(summaries, splits),
        checks=stages.checks,
        best_step=stages.best_check.step,
        training_pairs=len(splits.train),
        seconds=progress.setup_seconds + progress.seconds + clock.now() - started,
        settings={**asdict(validator.settings), **search},
        texts_per_second=speed,
        teacher_texts_per_second=teacher.texts_per_second if teacher else None,
        scored_tokens=None if validator.is_ias else validator.settings.max_source_length,
    )

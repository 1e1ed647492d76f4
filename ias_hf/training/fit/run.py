"""`fit`: the whole run, from tables to a saved model."""

import os
import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import GenerationConfig, PreTrainedTokenizerBase, set_seed

from ...data import InputError, Table, open_table
from ...data.streams import StrPath
from ...modeling_ias import IASForConditionalGeneration
from .batches import PairEncoder, training_batches
from .model_folder import write_model
from .options import FitOptions, option_name
from .report import FitReport, pick_samples, score
from .schedule import Stage
from .settings import derive_settings
from .splits import Splits, read_splits
from .stage_callback import StageCallback
from .staged_trainer import StagedTrainer
from .starting_point import starting_point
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
        overwrite: Replace a finished model, or an unfinished run with other data or options.
        device: CUDA if there is one, or else the CPU.
        say: Called with each line of progress, such as `print`.
        options: The fields of `FitOptions`, such as `max_minutes=10` or `model="ias-small"`.
    """
    started, chosen = time.monotonic(), FitOptions(**options)
    device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    if device.index:  # the Trainer always takes the first
        raise InputError(
            f"Training cannot choose {device}; set CUDA_VISIBLE_DEVICES={device.index} and pass --device cuda"
        )
    workspace = Workspace(Path(output_dir), overwrite)
    with workspace.claimed(), _keeping_random_states():
        tables = _opened(train)
        splits = read_splits(tables, _opened(validation), say)
        stages = _train(splits, chosen, device, workspace, started, say)
        say("Choosing the search settings and scoring the model.")
        report = _conclude(stages, splits)
        with workspace.publishing() as folder:
            write_model(folder, Path(output_dir), stages.trainer, report, tables)
    return report


@contextmanager
def _keeping_random_states() -> Iterator[None]:
    """A run seeds the global generators, as the Trainer does. The caller's draws go on as if it had not."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    with torch.random.fork_rng(range(torch.cuda.device_count()), device_type="cuda"):
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


def _opened(tables: Tables) -> list[Table]:
    several = [tables] if isinstance(tables, str | os.PathLike | Table) else tables
    return [table if isinstance(table, Table) else open_table(table) for table in several]


def _train(
    splits: Splits,
    options: FitOptions,
    device: torch.device,
    workspace: Workspace,
    started: float,
    say: Callable[[str], object],
) -> StageCallback:
    set_seed(options.seed)
    model, tokenizer = starting_point(splits.train, options)
    settings = derive_settings(splits.train, tokenizer, model.config, options)
    model.config.max_draft_length = min(model.config.max_draft_length, settings.max_summary_length)
    _set_search(model, settings.search)
    saved = workspace.resume(_identity(options, splits, model, tokenizer))
    say(f"The model has {model.num_parameters():,} parameters and {len(tokenizer):,} tokens. {settings.describe()}")

    encoder = PairEncoder(tokenizer, model.config, settings.max_source_length, settings.max_summary_length)
    trainer = StagedTrainer(model, tokenizer, settings, options.rl_weight, options.seed, workspace.scratch, device)
    validator = Validator(model, encoder, splits.validation, settings)
    stages = StageCallback(trainer, validator, splits, options, time.monotonic() - started, workspace.save, say)
    if saved is not None:
        stages.restore(saved)
    if stages.schedule.stage != Stage.DONE:
        trainer.add_callback(stages)
        trainer.train_on(
            training_batches(splits.train, encoder, settings.batch_size, options.seed, stages.progress.step)
        )
    return stages


def _identity(
    options: FitOptions, splits: Splits, model: IASForConditionalGeneration, tokenizer: PreTrainedTokenizerBase
) -> dict[str, Any]:
    """What must not change while a run is unfinished. The checkpoint brings its own weights, which need only fit."""
    shapes = {name: list(weight.shape) for name, weight in model.state_dict().items()}
    return {
        **{option_name(name): value for name, value in asdict(options).items()},
        "the data": splits.digest(),
        "the starting model": [shapes, tokenizer.get_vocab()],
    }


def _conclude(stages: StageCallback, splits: Splits) -> FitReport:
    started, validator, progress = time.monotonic(), stages.validator, stages.progress
    validator.model.load_state_dict(stages.best_weights)
    search = validator.best_search()
    _set_search(validator.model, search)
    summaries = validator.summarize(splits.test, search)
    return FitReport(
        scores=score(summaries, splits),
        samples=pick_samples(summaries, splits),
        checks=stages.checks,
        best_step=stages.best_check.step,
        training_pairs=len(splits.train),
        seconds=progress.setup_seconds + progress.seconds + time.monotonic() - started,
        settings={**asdict(validator.settings), **search},
    )


def _set_search(model: IASForConditionalGeneration, search: dict[str, Any]) -> None:
    """Drop whatever else a fine-tuned model came with, such as a minimum length."""
    # Given no end token, the Trainer would fill in a list of them, which only the slow search accepts.
    tokens = {name: getattr(model.config, name) for name in ("pad_token_id", "eos_token_id", "decoder_start_token_id")}
    model.generation_config = GenerationConfig(**search, **tokens)

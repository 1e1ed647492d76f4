"""The files of a finished model. None holds a row of the data."""

import json
from collections.abc import Sequence
from pathlib import Path

from ...data import Table
from ..model_card import CardDetails, model_card, model_name_in_card
from .curves import plot_curves
from .publishing import card_name
from .report import MODEL, FitReport
from .staged_trainer import StagedTrainer
from .teacher import Teacher
from .validation import KINDS

_PRIVACY = "A model can reveal the text that it was trained on. Share it only with those who may read that text."


def write_model(
    folder: Path,
    output_dir: Path,
    trainer: StagedTrainer,
    report: FitReport,
    tables: Sequence[Table],
    teacher: Teacher | None,
) -> None:
    """Save the model, its tokenizer, the report, the curves and the card.

    Args:
        folder: An empty folder to fill.
        output_dir: Where those files will go, which names the model.
        trainer, report: The finished run.
        tables, teacher: Where the texts and the summaries came from, for the card.
    """
    trainer.model.save_pretrained(folder)
    trainer.processing_class.save_pretrained(folder)
    (folder / "training_report.json").write_text(json.dumps(report.without_text(), indent=1), encoding="utf-8")
    plot_curves(report.checks, report.best_step).savefig(folder / "curves.svg", metadata={"Date": None})

    kept = next(check for check in report.checks if check.step == report.best_step)
    details = CardDetails(
        model_name=output_dir.resolve().name,
        dataset=[table.path.name for table in tables if table.path],
        dataset_tags=[table.name.partition(" ")[0] for table in tables if table.path is None],
        metrics={kind: round(100 * report.scores.by_system[MODEL][kind], 2) for kind in KINDS},
        settings={
            "steps": report.best_step,
            "pairs in a step": trainer.args.train_batch_size,
            "peak learning rate": trainer.args.learning_rate,
            "rl_weight": trainer.args.rl_weight if kept.stage == "self-critical" else 0,
            "seed": trainer.args.seed,
        },
        notes=_notes(report, teacher, getattr(trainer.model.config, "can_rewrite", True)),
    )
    model_card(trainer, details).save(folder / card_name(output_dir))


def _notes(report: FitReport, teacher: Teacher | None, can_rewrite: bool) -> str:
    grain = "rewrite word by word" if report.settings["rewrite"] else "choose whole sentences of the text"
    origin = f"It was trained to {grain}, on {report.training_pairs:,} pairs."
    if not can_rewrite:
        origin += " Its word-by-word decoder is untrained, so it cannot rewrite."
    if teacher is not None:
        origin += (
            f" Their summaries are model-labelled: {model_name_in_card(teacher.source)} wrote them, and all scores "
            "here measure closeness to that teacher, not to summaries by people."
        )
    sections = [
        origin,
        "![Loss and ROUGE during training](curves.svg)",
        "## Beside baselines",
        f"ROUGE F1 on {report.scored_on()}, with 95% intervals for the differences.",
        report.scores.table(),
        report.scores.verdict().replace("\n", " "),
        f"{report.speed()} That was on the machine that trained it.",
        "## Privacy",
        _PRIVACY,
    ]
    return "\n\n".join(sections)

"""The files of a finished model. None holds a row of the data."""

import json
from collections.abc import Sequence
from pathlib import Path

from ...data import Table
from ..model_card import CardDetails, model_card
from .curves import curves_svg
from .publishing import card_name
from .report import MODEL, FitReport
from .schedule import WARMUP_STEPS
from .staged_trainer import StagedTrainer
from .validation import KINDS

_PRIVACY = "A model can reveal the text that it was trained on. Share it only with those who may read that text."


def write_model(
    folder: Path, output_dir: Path, trainer: StagedTrainer, report: FitReport, tables: Sequence[Table]
) -> None:
    trainer.model.save_pretrained(folder)
    trainer.processing_class.save_pretrained(folder)
    (folder / "training_report.json").write_text(json.dumps(report.without_text(), indent=1), encoding="utf-8")
    (folder / "curves.svg").write_text(curves_svg(report.checks, report.best_step), encoding="utf-8")

    # The card reads these from the trainer, which was steered and so does not know them.
    trainer.state.global_step = report.best_step
    trainer.args.lr_scheduler_type, trainer.args.warmup_steps = "by stage", WARMUP_STEPS
    scores = report.scores
    notes = [
        f"It was trained on {report.training_pairs:,} pairs.",
        "![Loss and ROUGE during training](curves.svg)",
        "## Beside baselines",
        f"ROUGE F1 on {scores.rows:,} rows that neither trained the model nor chose its checkpoint.",
        scores.table(),
        scores.verdict().replace("\n", " "),
        "## Privacy",
        _PRIVACY,
    ]
    hub_names = [table.name.partition(" ")[0] for table in tables if table.path is None]
    details = CardDetails(
        model_name=output_dir.resolve().name,
        dataset=[table.path.name for table in tables if table.path],
        dataset_tags=hub_names,
        metrics={kind: round(100 * scores.by_system[MODEL][kind], 2) for kind in KINDS},
        notes="\n\n".join(notes),
    )
    model_card(trainer, details).save(folder / card_name(output_dir))

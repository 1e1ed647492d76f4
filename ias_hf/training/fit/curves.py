"""A run's loss and ROUGE curves, for its model card."""

from collections.abc import Sequence
from itertools import groupby

from matplotlib.figure import Figure

from .report import ValidationResult


def plot_curves(checks: Sequence[ValidationResult], best_step: int) -> Figure:
    """Plot every validation against its step, with the stages as bands and a line at `best_step`, the one kept."""
    panels = {"Loss": {"Training": ("training_loss", 1), "Validation": ("validation_loss", 1)}}
    if checks[-1].rouge is not None:
        panels["Mean of ROUGE-1, 2 and Lsum"] = {"Validation": ("rouge", 100)}
    figure = Figure(figsize=(8, 2.6 * len(panels) + 0.4), layout="constrained")
    plots = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    for plot, (title, lines) in zip(plots, panels.items(), strict=True):
        for label, (field, scale) in lines.items():
            known = [check for check in checks if getattr(check, field) is not None]
            values = [scale * getattr(check, field) for check in known]
            plot.plot([check.step for check in known], values, ".-C1" if label == "Training" else ".-C0", label=label)
        plot.axvline(best_step, color="black", linestyle="--", label="Kept")
        start = 0
        for index, (stage, group) in enumerate(groupby(checks, lambda check: check.stage)):
            end = [*group][-1].step
            plot.axvspan(start, end, color=f"C{index + 2}", alpha=0.1, label=stage.capitalize())
            start = end
        plot.set_ylabel(title)
    plots[-1].set_xlabel("Step")
    figure.legend(*plots[0].get_legend_handles_labels(), loc="outside right upper")
    return figure

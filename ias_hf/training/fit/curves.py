"""A run's loss and ROUGE curves as an SVG picture, which needs no plotting library and shows in a model card."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from .report import ValidationResult

_LEFT, _WIDTH, _HEIGHT = 56, 640, 170
_LOSS_TOP, _ROUGE_TOP = 56, 276
_BOTTOM = _ROUGE_TOP + _HEIGHT
_TRAINING, _VALIDATION = "#b45309", "#1d4ed8"

Points = list[tuple[float, float]]


def curves_svg(checks: Sequence[ValidationResult], best_step: int) -> str:
    """Plot every check against its step, with the stages as bands and a line at the step that was kept."""
    last = checks[-1].step

    def across(step: int) -> float:
        return round(_LEFT + _WIDTH * step / last, 1)

    losses = {
        _TRAINING: [(across(each.step), each.training_loss) for each in checks if each.training_loss is not None],
        _VALIDATION: [(across(each.step), each.validation_loss) for each in checks],
    }
    rouge = {_VALIDATION: [(across(each.step), 100 * each.rouge) for each in checks]}
    stage_ends = [(stage, across([*group][-1].step)) for stage, group in groupby(checks, lambda each: each.stage)]
    legend = f'<tspan fill="{_TRAINING}">Training</tspan> and <tspan fill="{_VALIDATION}">validation</tspan> loss'
    shapes = [
        '<rect width="100%" height="100%" fill="white"/>',
        *_bands(stage_ends),
        *_panel(legend, losses, _LOSS_TOP),
        *_panel("Validation ROUGE (mean of 1, 2 and Lsum)", rouge, _ROUGE_TOP),
        *(_text(across(step), _BOTTOM + 24, f"{step:,}") for step in sorted({last * part // 4 for part in range(5)})),
        f'<path d="M{across(best_step)} {_LOSS_TOP}V{_BOTTOM}" stroke="black" stroke-dasharray="4"/>',
        _text(_LEFT + _WIDTH / 2, _BOTTOM + 44, f"Step. The dashed line marks the one kept, {best_step:,}."),
    ]
    size = f'width="{2 * _LEFT + _WIDTH}" height="{_BOTTOM + 56}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
            *shapes,
            "</svg>\n",
        ]
    )


def _bands(stage_ends: list[tuple[str, float]]) -> Iterator[str]:
    start: float = _LEFT
    for index, (stage, end) in enumerate(stage_ends):
        shade = "#e8ebf0" if index % 2 else "#f8fafc"
        yield f'<path d="M{start} 28H{end}V{_BOTTOM + 8}H{start}z" fill="{shade}"/>'
        yield _text((start + end) / 2, 11 + 12 * (index % 2), stage)  # staggered, since a stage may be narrow
        start = end


def _panel(title: str, lines: dict[str, Points], top: int) -> Iterator[str]:
    values = [value for points in lines.values() for _, value in points]
    low, span = min(values), (max(values) - min(values)) or 1.0

    def down(value: float) -> float:
        return round(top + _HEIGHT * (1 - (value - low) / span), 1)

    yield _text(_LEFT + 4, top - 12, title, "start")
    for value in (low + span * part / 4 for part in range(5)):
        yield f'<path d="M{_LEFT} {down(value)}h{_WIDTH}" stroke="#cbd5e1"/>'
        yield _text(_LEFT - 6, down(value) + 4, f"{value:.2f}", "end")
    for colour, points in lines.items():
        path = " ".join(f"{x},{down(value)}" for x, value in points)
        yield f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>'
        yield from (f'<circle cx="{x}" cy="{down(value)}" r="2.5" fill="{colour}"/>' for x, value in points)


def _text(x: float, y: float, content: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{content}</text>'

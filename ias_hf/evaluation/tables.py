"""Tables of results as text."""

from collections.abc import Iterable, Sequence

from tabulate import tabulate


def format_table(
    rows: Iterable[Sequence[str]], headers: Sequence[str] = (), *, markdown: bool = False, numbers: bool = False
) -> str:
    """Align cells in columns. They are shown as given, so format numbers first.

    Args:
        rows: The cells of each row.
        headers: The name of each column. A Markdown table needs them.
        markdown: Whether to write a Markdown table, which reads well in a terminal too.
        numbers: Whether to align every column but the first to the right.
    """
    cells = [[cell.replace("|", r"\|") if markdown else cell for cell in row] for row in (headers, *rows)]
    alignment = ["left", *["right"] * (len(cells[1]) - 1)] if numbers and len(cells) > 1 else None
    style = "pipe" if markdown else "plain"
    return str(tabulate(cells[1:], cells[0], tablefmt=style, colalign=alignment, disable_numparse=True))

import textwrap

import pytest

from ias_hf.text.reflow import reflow

PARAGRAPHS = [
    "The ferry to Skarra Island left an hour late on Monday, and Captain Ines Moor blamed the fog in Tern Bay.",
    "Passengers were given tea. A second sailing was cancelled, the Harbour Office said in a short statement.",
]
PROSE = " ".join(PARAGRAPHS)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("between", ["\n", "\n\n", "\n  \n\n\t"])
@pytest.mark.parametrize("width", [30, 44, 60, 72, 200])
def test_wrapping_and_paragraphs_leave_the_same_prose(width, between, line_end):
    pasted = between.join(textwrap.fill(paragraph, width) for paragraph in PARAGRAPHS)
    assert reflow(f"{pasted}\n".replace("\n", line_end)) == PROSE


@pytest.mark.parametrize("between", ["\n", "\n\n"])
def test_a_headline_becomes_a_sentence(between):
    assert reflow(between.join(["Fog delays ferry", *PARAGRAPHS])) == f"Fog delays ferry. {PROSE}"


def test_a_single_line_keeps_its_words():
    assert reflow("  great\u00a0 coffee ") == "great coffee"

"""The page for a summary of whole sentences."""

from collections.abc import Sequence
from html import escape

from ..pipeline.traces import SentenceTrace
from ..text.document import Role
from .document import DocumentView, Mark, direction
from .page import View, passes

_LEGEND = "<span class=chosen>Chosen</span>&emsp;<span class=near>Darker: nearer to being chosen</span>"


def sentence_view(trace: SentenceTrace, shown: Sequence[str], document: DocumentView) -> View:
    """The chosen sentences, which the summary words as `shown`, each linked to its place in the document."""
    numbers = {index: number for number, index in enumerate(trace.chosen, 1)}
    links = "".join(
        f'<a class=sentence href="#s{index}" data-number={number} dir={direction(text)}>{escape(text.strip())}</a>\n'
        for (index, number), text in zip(numbers.items(), shown, strict=True)
    )
    summary = (
        f"<p class=note>{len(trace.chosen):,} of {len(trace.sentences):,} sentences. Select one to see it in its place."
        f'</p><div id=summary lang="">\n{links}</div>'
    )
    marks = []
    for index, (sentence, nearness) in enumerate(zip(trace.sentences, trace.nearness, strict=True)):
        attributes = f"id=s{index}" + (" class=heading" if sentence.role is Role.HEADING else "")
        if index in numbers:
            tag, attributes = "mark", f"{attributes} data-number={numbers[index]}"
        else:
            tag, attributes = "span", attributes + (f' style="--shade:{nearness:.2f}"' if nearness >= 0.01 else "")
        marks.append(Mark(document.offset(sentence.start), document.offset(sentence.end), tag, attributes))
    drafts = [[f"{trace.sentences[index].text} " for index in draft] for draft in trace.drafts]
    has_changes = any(draft != trace.chosen for draft in trace.drafts)
    details = passes(drafts, "Each pass rereads the text and chooses again.") if has_changes else ""
    return View(summary, details, marks, _LEGEND)

"""The frame of the explanation page, which the sentence view and the word view fill."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from html import escape
from typing import NamedTuple

from .assets import SCRIPT, STYLE
from .document import DocumentView, Mark, direction

_NOTHING = "<section id=result><p>The text is empty, so there is nothing to summarize.</p></section>"
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


class View(NamedTuple):
    """What differs between the two views. All strings are HTML, with the user's text already escaped."""

    summary: str
    details: str  # sections under the summary
    marks: Sequence[Mark]
    legend: str  # of the marks
    is_digest: bool = False


def render_page(title: str | None, document: DocumentView, view: View, is_truncated: bool) -> str:
    """One page that loads nothing from elsewhere."""
    heading = f"Summary of {escape(title)}" if title else "Where the summary came from"
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{heading}</title>
<style>{STYLE}</style>
<h1>{heading}</h1>
{_panes(document, view, is_truncated) if document.text.strip() else _NOTHING}
</html>
"""


def _panes(document: DocumentView, view: View, is_truncated: bool) -> str:
    last_read = max((mark.end for mark in view.marks), default=0)
    is_cut, notice = is_truncated and bool(document.text[last_read:].strip()), ""
    if is_cut:
        share = min(max(last_read / len(document.text), 0.01), 0.99)
        notice = f"<p class=notice>The text was cut: the model read only its first {share:.0%}. The rest is grey.</p>"
    return f"""<section id=result aria-labelledby=summary-heading>
<h2 id=summary-heading>Summary</h2>
{notice}{view.summary}
{view.details}
</section>
<section id=source>
<header>
<h2 id=source-heading>Document</h2>
<button id=back hidden>Back to summary (Esc)</button>
<p class=note>{view.legend}</p>
</header>
<div id=document lang="" tabindex=0 role=region aria-labelledby=source-heading
 class="{"partly-read" if is_cut or view.is_digest else ""}">
{document.to_html(view.marks, last_read if is_cut else None)}
</div>
</section>
<script>{SCRIPT}</script>"""


def passes(drafts: Sequence[Sequence[str]], note: str) -> str:
    """A section with each pass's draft and its changes. A draft is given as its words or sentences, with spaces."""
    if len(drafts) < 2:
        return ""
    sections = [f"<h2>Passes</h2><p class=note>{note} <del>Removed</del> <ins>Added</ins></p>"]
    for number, (previous, draft) in enumerate(zip([drafts[0], *drafts], drafts, strict=False), 1):
        text = "".join(draft)
        if number > 1 and "".join(previous).split() == text.split():
            sections.append(f"<div class=draft><h3>Pass {number}, unchanged</h3></div>")
        else:
            remark = f", with changes from pass {number - 1}" if number > 1 else ""
            changes = f"<p dir={direction(text)}>{_changes(previous, draft)}</p>"
            sections.append(f"<div class=draft><h3>Pass {number}{remark}</h3>{changes}</div>")
    return "\n".join(sections)


def _changes(old: Sequence[str], new: Sequence[str]) -> str:
    matcher = SequenceMatcher(None, [each.strip() for each in old], [each.strip() for each in new], autojunk=False)
    pieces = []
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        removed, added = escape("".join(old[old_start:old_end])), escape("".join(new[new_start:new_end]))
        if change == "equal":
            pieces.append(added)
        else:
            pieces += [f" <{tag}>{text.strip()}</{tag}> " for tag, text in (("del", removed), ("ins", added)) if text]
    return "".join(pieces)

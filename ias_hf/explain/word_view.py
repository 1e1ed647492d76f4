"""The page for a summary that was written word by word."""

from collections.abc import Collection, Sequence
from html import escape

from .document import DocumentView, Mark, direction
from .page import View, passes
from .words import SourceWord, SummaryWord, locate, split_words

_MAP_ROW_HEIGHT = 16  # pixels, as in the style sheet
_DIGEST_NOTICE = (
    "<p class=notice>The text is long, so the summary was written from sentences chosen from all of it. "
    "The others are grey.</p>"
)


def word_view(
    words: Sequence[SummaryWord],
    source_words: Sequence[SourceWord],
    drafts: Sequence[str],
    document: DocumentView,
    digest_spans: Sequence[tuple[int, int]] | None,
) -> View:
    """Each word of the summary linked to its place in the document, with the passes and a heat map.

    Args:
        words: Those of the summary.
        source_words: Those that the model read.
        drafts: The text of each pass.
        document: The whole text.
        digest_spans: If the model read a digest, the parts of `document.text` that it was taken from.
    """
    places = locate([word.text for word in source_words], document.text, digest_spans or [(0, len(document.text))])
    marks = [Mark(*place, "span", f"id=s{at}{_shade(source_words[at])}") for at, place in places.items()]
    copied = sum(word.is_copied for word in words)
    way = direction("".join(word.text for word in words))
    summary = (
        f"{_DIGEST_NOTICE if digest_spans else ''}<p class=note><span class=copied>{copied} copied</span> "
        f"<span class=generated>{len(words) - copied} generated</span> Select a word to see where it came from.</p>"
        f'<p id=summary class=words lang="" dir={way}>{"".join(_link(word, places) for word in words)}</p>'
    )
    drafted = [list(map("".join, split_words(draft))) for draft in drafts]
    details = passes(drafted, "Every pass but the last writes a short, greedy draft.") + _heat_map(words, source_words)
    legend = "<span class=near>Darker words had more attention</span>"
    return View(summary, details, marks, legend, bool(digest_spans))


def _shade(word: SourceWord) -> str:
    return f' style="--shade:{min(word.attention, 1):.2f}"' if word.attention >= 0.01 else ""


def _link(word: SummaryWord, marked: Collection[int]) -> str:
    kind = "copied" if word.is_copied else "generated"
    link = f' href="#s{word.source}"' if word.source in marked else ""
    attention = ",".join(f"[{at},{weight:.2f}]" for at, weight in word.attention.items())
    title = f"{kind}: {word.copy_share:.0%} of its probability came from the source"
    return f'<a class={kind}{link} title="{title}" data-attention="[{attention}]">{escape(word.text)}</a>{word.space}'


def _heat_map(words: Sequence[SummaryWord], source_words: Sequence[SourceWord]) -> str:
    """Only the picture stretches with the window. Its labels are ordinary text, so they keep their size."""
    cells = "".join(
        f'<rect x="{at}" y="{row}" width="1" height="1" opacity="{weight**0.5:.2f}">'
        f"<title>{escape(word.text)} ← {escape(source_words[at].text)}: {weight:.0%}</title></rect>"
        for row, word in enumerate(words)
        for at, weight in word.attention.items()
    )
    if not cells:
        return ""
    return f"""<h2>Attention</h2>
<p class=note>A row for each word of the summary; what the model read runs from left to right.
A diagonal is a copied phrase.</p>
<div id=map><div>{"".join(f"<div>{escape(word.text)}</div>" for word in words)}</div>
<svg viewBox="0 0 {len(source_words)} {len(words)}" height="{_MAP_ROW_HEIGHT * len(words)}" preserveAspectRatio="none"
 role="img" aria-label="Attention heat map">{cells}</svg></div>"""

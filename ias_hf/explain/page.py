"""The explanation page. Every piece of a user's text passes through `escape` here."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from html import escape

from .assets import SCRIPT, STYLE
from .words import SourceWord, SummaryWord, split_words

_MAP_WIDTH, _MAP_LABEL_WIDTH, _MAP_ROW_HEIGHT = 1000, 110, 12
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
_DIGEST_NOTE = "<p class=note>The text was read in parts. These sentences, chosen from all of them, were read last.</p>"


def render_page(
    words: Sequence[SummaryWord], source_words: Sequence[SourceWord], drafts: Sequence[str], is_digest: bool
) -> str:
    copied = sum(word.is_copied for word in words)
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>Where the summary came from</title>
<style>{STYLE}</style>
<h1>Where the summary came from</h1>
<main>
<section>
<h2>Summary</h2>
<p class=note><span class=copied>copied</span> {copied} words, <span class=generated>generated</span>
{len(words) - copied}. Point at a word to see what the model looked at; click to go there.</p>
<p id=summary class=text dir=auto>{"".join(map(_summary_word, words))}</p>
<h2>Passes</h2>
<p class=note>Every pass but the last writes a short, greedy draft.</p>
{"".join(map(_draft, range(1, len(drafts) + 1), [None, *drafts], drafts))}
</section>
<section>
<h2>Source</h2>
<p class=note>Darker words had more attention.</p>{_DIGEST_NOTE if is_digest else ""}
<p id=source class=text dir=auto>{"".join(_source_word(*each) for each in enumerate(source_words))}</p>
</section>
</main>
<h2>Attention</h2>
<p class=note>A row for each word of the summary; the source runs from left to right. A diagonal is a copied phrase.</p>
{_heat_map(words, source_words)}
<script>{SCRIPT}</script>
</html>
"""


def _summary_word(word: SummaryWord) -> str:
    kind = "copied" if word.is_copied else "generated"
    link = "" if word.source is None else f' href="#s{word.source}"'
    attention = ",".join(f"[{at},{weight:.2f}]" for at, weight in word.attention.items())
    title = f"{kind}: {word.copy_share:.0%} of its probability came from the source"
    return f'<a class={kind}{link} title="{title}" data-attention="[{attention}]">{escape(word.text)}</a>{word.space}'


def _source_word(position: int, word: SourceWord) -> str:
    shade = f' style="--total:{min(word.attention, 1):.2f}"' if word.attention >= 0.01 else ""
    return f"<span id=s{position}{shade}>{escape(word.text)}</span>{word.space}"


def _draft(number: int, previous: str | None, draft: str) -> str:
    """A pass's text, with what it took out of the one before and what it put in."""
    old, new = split_words(draft if previous is None else previous), split_words(draft)
    matcher = SequenceMatcher(None, [word for word, _ in old], [word for word, _ in new], autojunk=False)
    pieces = []
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        removed, added = (
            escape("".join(map("".join, each))) for each in (old[old_start:old_end], new[new_start:new_end])
        )
        if change == "equal":
            pieces.append(added)
        else:
            pieces += [f"<{tag}>{text}</{tag}>" for tag, text in (("del", removed), ("ins", added)) if text]
    remark = (
        "" if previous is None else ", unchanged" if previous == draft else f", with changes from pass {number - 1}"
    )
    return f'<h3>Pass {number}{remark}</h3><p class="text draft" dir=auto>{"".join(pieces)}</p>'


def _heat_map(words: Sequence[SummaryWord], source_words: Sequence[SourceWord]) -> str:
    step = (_MAP_WIDTH - _MAP_LABEL_WIDTH) / max(len(source_words), 1)
    shapes = []
    for row, word in enumerate(words):
        top = row * _MAP_ROW_HEIGHT
        shapes.append(
            f'<text x="{_MAP_LABEL_WIDTH - 6}" y="{top + _MAP_ROW_HEIGHT - 3}">{escape(word.text[:18])}</text>'
        )
        shapes += [
            f'<rect x="{_MAP_LABEL_WIDTH + at * step:.1f}" y="{top}" width="{max(step, 2):.1f}" '
            f'height="{_MAP_ROW_HEIGHT}" opacity="{weight**0.5:.2f}">'
            f"<title>{escape(word.text)} ← {escape(source_words[at].text)}: {weight:.0%}</title></rect>"
            for at, weight in word.attention.items()
        ]
    size = f"0 0 {_MAP_WIDTH} {max(len(words), 1) * _MAP_ROW_HEIGHT}"
    return f'<svg viewBox="{size}" role="img" aria-label="Attention heat map">{"".join(shapes)}</svg>'

"""What is said in SubRip (.srt) and WebVTT (.vtt) subtitles."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import InputError
from .blocks import Block, decode, ends_sentence, one_line

_TIME = r"(?:\d{1,3}:)?\d{1,2}:\d{1,2}(?:[.,]\d{1,3})?"
_TIMING = re.compile(rf"\s*({_TIME})\s*-->\s*({_TIME})")
_VOICE = re.compile(r"<v(?:\.[\w.]+)? ([^<>]+)>")
_NOT_SPEECH = re.compile(r"</?[a-zA-Z\d][^<>]*>|\{\\[^{}]*\}|\[[^\[\]]*\]|^\([^()]*\)$|\([A-Z ]+\)|♪[^♪]*♪?")
_NEW_SPEAKER = re.compile(r"(?:>>|-(?!\d))\s*")
_PARAGRAPH_PAUSE = 2.0  # seconds


class _Cue(NamedTuple):
    start: float
    end: float
    lines: list[str]


def read_blocks(content: bytes, name: object, encoding: str) -> Iterator[Block]:
    """Cues joined into paragraphs, which end where the speaker changes or pauses after a sentence."""
    source = decode(content, name, encoding)
    cues = _cues(source)
    if source.strip() and not cues:
        raise InputError(f"{name}: holds no subtitle cues, such as 00:00:01,000 --> 00:00:04,000")
    paragraph: list[str] = []
    previous_end, previous_line, speaker = 0.0, "", None
    for cue in cues:
        pause = cue.start - previous_end
        for line in cue.lines:
            voice = _VOICE.search(line)
            speech = one_line(html.unescape(_NOT_SPEECH.sub("", line)))
            if not speech or (speech == previous_line and pause < 0.1):  # Rolling captions repeat each line.
                continue
            dash = _NEW_SPEAKER.match(speech)
            has_paused = pause >= _PARAGRAPH_PAUSE and ends_sentence(previous_line)
            if dash or has_paused or (voice and voice[1] != speaker):
                yield Block(" ".join(paragraph))
                paragraph = []
            paragraph.append(speech[dash.end() :] if dash else speech)
            previous_line, speaker, pause = speech, voice[1] if voice else speaker, 0.0
        previous_end = cue.end
    yield Block(" ".join(paragraph))


def _cues(source: str) -> list[_Cue]:
    """Each timing line with the lines under it. Headers, notes, styles and cue names stand after an empty line."""
    cues: list[_Cue] = []
    is_open = False
    for line in source.splitlines():
        if timing := _TIMING.match(line):
            if is_open and cues[-1].lines and cues[-1].lines[-1].isdigit():  # the number of this cue
                cues[-1].lines.pop()
            cues.append(_Cue(_seconds(timing[1]), _seconds(timing[2]), []))
            is_open = True
        elif is_open and line.strip():
            cues[-1].lines.append(line.strip())
        elif is_open and not line and cues[-1].lines:
            is_open = False
    return cues


def _seconds(time: str) -> float:
    return sum(float(part) * 60**power for power, part in enumerate(reversed(time.replace(",", ".").split(":"))))

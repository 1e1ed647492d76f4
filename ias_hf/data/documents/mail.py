"""The subject and the new text of an e-mail, read by the standard library."""

import email
import email.policy
import re
from collections.abc import Iterator
from email.message import EmailMessage
from typing import Any

from ...text.layout import Kind, find_blocks
from ...text.markup import PlainText
from ..errors import InputError
from .blocks import Block, declared_encoding, decode, ends_sentence, with_line_breaks

_REPLY_PREFIXES = re.compile(r"^(?:(?:re|aw|sv|fwd?|wg): *)+", re.IGNORECASE)
_FORWARDED = re.compile(r"(?:fwd?|wg):", re.IGNORECASE)
_HEADER = r"(?:From|Sent|Date|To|Cc|Subject|Reply-To|Von|Gesendet|An|Betreff): ?[^\n]*\n\n?"
# What Outlook and others write above an earlier message that they do not mark with ">".
_EARLIER_MESSAGE = re.compile(
    rf"^(?:(?:[-_]{{2,80}} ?[\w ]{{0,30}}[-_]{{2,80}}|Begin forwarded message:)\s{{1,9}})?"
    rf"(?=From:|Von:)(?:{_HEADER}){{3,9}}",
    re.MULTILINE,
)
# "On Monday, Ann <ann@example.com> wrote:", in any language if it holds an address. It may be wrapped once.
_ATTRIBUTION = re.compile(
    r"^(?:(?:On|Am|Le|El) .{0,60}\d.{0,200}\n|.{0,200}<\n)?(?=.*:$).{0,200}(?:\bwrote|\bwrites|@.{1,100}):$"
    r"(?=\s{0,9}(?:^>|\Z))",
    re.MULTILINE,
)
_QUOTED_LINE = re.compile(r"^>.*", re.MULTILINE)
_SIGNATURE = re.compile(r"^(?:--$|Sent from my [\w ]{1,30}$|Get Outlook for )", re.MULTILINE)
_LONGEST_SIGNATURE = 2000  # characters, with legal notes
_CLOSING = re.compile(
    r"^(?:(?:with )?(?:best|kind|warm|many)? ?(?:regards|wishes|thanks)|best|thank you|cheers|(?:yours )?sincerely"
    r"|yours(?: truly| faithfully)?)[,.!]?$",
    re.MULTILINE | re.IGNORECASE,
)
_DISCLAIMER = re.compile(
    r"intended (?:recipient|(?:solely|only) for)|to unsubscribe|received this (?:e-?mail|message)", re.IGNORECASE
)
_LINK_TARGET = re.compile(r"(?<=\S) ?<(?:https?|mailto):[^<>\s]*>|\[(?:cid|image):[^\[\]]*\]")
_QUOTES_AND_SIGNATURES = (
    "//blockquote[@type='cite' or contains(@class, 'gmail_quote')]"
    "|//*[contains(@class, 'gmail_signature') or contains(@class, 'moz-signature') or @id='Signature']"
)


class _Policy(email.policy.EmailPolicy):
    """Reads only the start of a huge header, which the standard parser takes quadratic memory for."""

    def header_fetch_parse(self, name: str, value: str) -> Any:
        return super().header_fetch_parse(name, value[:5000])


def read_blocks(content: bytes, name: object, encoding: str) -> Iterator[Block]:
    message = email.message_from_bytes(content.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=_Policy())
    assert isinstance(message, EmailMessage)
    if message.get_content_subtype() in ("encrypted", "pkcs7-mime", "x-pkcs7-mime"):
        raise InputError(f"{name}: is encrypted; save a decrypted copy")
    subject = str(message.get("subject", ""))
    is_forward = bool(_FORWARDED.match(subject))
    body = _body(message, name, encoding, is_forward)
    if body.lstrip().startswith("-----BEGIN PGP MESSAGE"):
        raise InputError(f"{name}: is encrypted; save a decrypted copy")
    text = PlainText(_new_text(body, is_forward)).text
    if text.strip():
        yield Block(_REPLY_PREFIXES.sub("", subject), heading_level=1)
    for block in find_blocks(text):
        words = text[block.prose_start : block.end]
        if not _DISCLAIMER.search(words) or block.start < len(text) / 10:
            yield Block(words, 2 * (block.kind is Kind.HEADING), block.kind is Kind.ITEM)


def _body(message: EmailMessage, name: object, encoding: str, is_forward: bool) -> str:
    """The plain text of a message, or else the text of its HTML."""
    for subtype in ("plain", "html"):
        part = message.get_body((subtype,))
        payload = part.get_payload(decode=True) if part is not None else None
        if part is None or not isinstance(payload, bytes) or not payload.strip():
            continue
        text = decode(payload, name, declared_encoding(part.get_content_charset(), encoding))
        text = "\n".join(text.splitlines()) + "\n"
        if subtype == "html":
            return _text_of_html(text, is_forward)
        if str(part.get_param("format")).lower() == "flowed":  # RFC 3676: a space ends each wrapped line.
            joint = "" if str(part.get_param("delsp")).lower() == "yes" else " "
            text = re.sub(r"(?m)^(?!>|-- $)(.+) \n(?!>|-- $|\n)", rf"\1{joint}", text)
        return text
    return ""


def _text_of_html(source: str, is_forward: bool) -> str:
    from .markup import parse, tree_blocks

    tree = parse(source)
    for element in [] if is_forward else tree.xpath(_QUOTES_AND_SIGNATURES):
        element.clear(keep_tail=True)
    texts = ((block.marker, with_line_breaks(block.text)) for block in tree_blocks(tree))
    return "".join(f"{marker}{text}\n\n" for marker, text in texts if text)


def _new_text(body: str, is_forward: bool) -> str:
    """What the sender wrote. In a forwarded message that is followed by the message itself."""
    body = "\n".join(line.rstrip() for line in body.split("\n"))
    if is_forward:
        body = re.sub(r"(?m)^> ?", "", body)
    own, *earlier = _EARLIER_MESSAGE.split(_LINK_TARGET.sub("", body))
    messages = [own, *earlier[:1]] if is_forward or not own.strip() else [own]
    return "\n\n".join(_without_signature(_QUOTED_LINE.sub("", _ATTRIBUTION.sub("", each))) for each in messages)


def _without_signature(text: str) -> str:
    text = text.rstrip()
    if signature := _SIGNATURE.search(text, max(len(text) - _LONGEST_SIGNATURE, 0)):
        text = text[: signature.start()]
    for closing in _CLOSING.finditer(text, max(len(text) - _LONGEST_SIGNATURE, 1)):
        # "Thanks!" may also open a message. A closing has only names, addresses and legal notes under it.
        rest = (" ".join(paragraph.split()) for paragraph in text[closing.end() :].split("\n\n"))
        if not any(_is_sentence(paragraph) and not _DISCLAIMER.search(paragraph) for paragraph in rest):
            return text[: closing.start()]
    return text


def _is_sentence(paragraph: str) -> bool:
    small_words = sum(word.isalpha() and word.islower() for word in paragraph.split())
    return small_words > (1 if ends_sentence(paragraph) else 5)

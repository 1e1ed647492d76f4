"""What counts as one word, for a search that must copy words whole."""

import re

HALF_CHARACTER = "\N{REPLACEMENT CHARACTER}"  # what a tokenizer decodes stray bytes to
UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff01-\uff0f\uff1a-\uff20\uff5b-\uff65"  # Chinese and Japanese, with their stops

_SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer have no spaces either
_PUNCTUATION = r"!-/:-@\[-^`{-~" "¡-©«-±´¶-¸»¿،؛؟۔।॥\u2010-\u205e\u20a0-\u20cf\u2190-\u2bff"
_EMOJI = "\u2600-\u27bf\ufe0f\U0001f000-\U0001faff"
# Named by what it is not, since `\w` leaves out accents and vowel signs that are characters of their own.
_LETTER = rf"[^\s{_PUNCTUATION}{_EMOJI}{UNSPACED}{_SOUTHEAST_ASIAN}]"
_JOINER = r"[-‐‑'’./:@&+=\\]"
_CLITIC = r"['’](?:s|re|ve|m|ll|d)\b"

# Punctuation inside a word belongs to it, and so do a number's sign and unit: "10.0.0.1", "care@example.com", "-$5".
WORD_PATTERN = re.compile(
    rf"""
      (?:[A-Za-z]+://|www\.)[!#-;=?-~\w]*[\w/=]
    | (?:(?:[-−+]?[$£€¥₹#]|[-−+.])(?=\d))? {_LETTER}+ (?:(?!{_CLITIC})(?:{_JOINER}|(?<=\d)[,–](?=\d)){_LETTER}+)* %?
    | {_CLITIC}
    | [{_EMOJI}][{_EMOJI}\u200d]*
    """,
    re.VERBOSE,
)
ALPHANUMERIC = re.compile(r"[^\W_]")
# The start of a word, with any quote or bracket before it.
OPENING = re.compile(rf"""(?!{_CLITIC})\s?["'(\[“‘«¿¡]?[-−+]?[$£€¥₹#]?[^\W_]""")
# Text that would fuse with a word written just before it.
FUSES = re.compile(rf"(?!{_CLITIC})(?:{_JOINER}|,|[$£€¥₹#])?{_LETTER}|%")
# Text after which a word may start without a space.
ENDS_IN_GAP = re.compile(rf"""(?:[\s(\[{{“‘«¿¡—{UNSPACED}{_SOUTHEAST_ASIAN}]|\s["'])\Z""")

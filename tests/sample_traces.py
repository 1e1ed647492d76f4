"""Explanations whose choices a test makes itself, and texts of any length to make them in."""

from ias_hf.explain.explanation import explain_sentences
from ias_hf.pipeline.traces import SentenceTrace
from ias_hf.text.document import read_sentences


def chosen_from(text, chosen, nearness=None, drafts=None, title=None):
    """The explanation of a summary made of the sentences of `text` at the indices `chosen`."""
    sentences = read_sentences(text)
    summary = " ".join(sentences[index].text for index in chosen)
    nearness = nearness or [0.1] * len(sentences)
    return explain_sentences(
        SentenceTrace(text, sentences, chosen, nearness, drafts or [chosen], summary, len(text)), title
    )


def ferry_log(words):
    """Paragraphs of four different sentences of ten words."""
    sentences = [f"Ferry {at} left the north pier with {at % 97 + 2} people aboard." for at in range(words // 10)]
    return "\n\n".join(" ".join(sentences[at : at + 4]) for at in range(0, len(sentences), 4))

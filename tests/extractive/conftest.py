import pytest
from transformers import pipeline


@pytest.fixture(scope="module")
def summarizer(sentence_folder):
    return pipeline("summarization", model=sentence_folder, device="cpu")

import html
import re
from html.parser import HTMLParser

import pytest
import torch
from corpus import meetings, small_model, tokenizer_for
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import pipeline

import ias_hf
from ias_hf.explain import Explanation, SourceWord, SummaryWord, explain

TEXT = "At the market, Zyxqo met Blive. It rained."


@pytest.fixture(scope="module")
def summarizer(trained_folder):
    return pipeline("summarization", model=trained_folder, device="cpu")


@pytest.fixture(scope="module")
def bundled():
    return pipeline("summarization", model=ias_hf.DEFAULT_MODEL, device="cpu")


def untrained(preset):
    tokenizer = tokenizer_for(meetings(20))
    torch.manual_seed(0)
    return pipeline("summarization", model=small_model(tokenizer, preset), tokenizer=tokenizer, device="cpu")


def tags_of(page):
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page)
    return tags


def test_copied_names_link_to_their_place_in_the_source(summarizer):
    explanation = explain(summarizer, TEXT, num_iterations=3)
    first, _, last = explanation.words
    assert explanation.summary == "Zyxqo met Blive."
    assert (first.is_copied, first.source, last.is_copied, last.source) == (True, 3, True, 5)
    assert [word.text for word in explanation.source_words] == TEXT.split()
    assert len(explanation.drafts) == 3
    assert ("a", "#s3") in [(tag, attributes.get("href")) for tag, attributes in tags_of(explanation.to_html())]


@pytest.mark.parametrize(("bias", "share"), [(30, 0), (-30, 1)])
def test_the_copy_share_follows_the_models_switch(bias, share):
    summarizer = untrained("pointer-generator")
    summarizer.model.output.switch.bias.data.fill_(bias)
    words = explain(summarizer, TEXT, min_new_tokens=6, max_new_tokens=6, no_repeat_ngram_size=1).words
    assert words
    assert [word.copy_share for word in words] == pytest.approx([share] * len(words), abs=1e-4)


def test_without_a_pointer_every_word_is_generated():
    words = explain(untrained("seq2seq-attention"), TEXT, min_new_tokens=9, max_new_tokens=9).words
    assert {word.is_copied for word in words} == {False}


def test_a_model_without_attention_is_refused():
    with pytest.raises(ValueError, match="attention"):
        explain(untrained("summa"), TEXT)


def test_the_page_shows_only_what_was_read(bundled):
    assert [word.text for word in explain(bundled, "One two three four five", max_source_length=3).source_words] == [
        "One",
        "two",
    ]
    assert "read in parts" in explain(bundled, "It rained on Monday. " * 1000, max_new_tokens=5).to_html()


def test_each_pass_shows_its_changes():
    page = Explanation("a x c", [], [], ["a b c", "a x c", "a x c"], False).to_html()
    assert "a <del>b </del><ins>x </ins>c" in page
    assert "Pass 3, unchanged" in page


def test_text_is_escaped_everywhere_and_nothing_is_loaded():
    def explanation(word):
        return Explanation(
            word, [SummaryWord(word, "", 1, 0, {0: 1})], [SourceWord(word, "", 1)], [word, "b", word], False
        )

    hostile = explanation('"><img/src=x></script><!--')
    assert tags_of(hostile.to_html()) == tags_of(explanation("a").to_html())
    assert not re.search(r"https?:|url\(|@import", hostile.to_html())
    [(tag, attributes)] = tags_of(hostile._repr_html_())
    assert (tag, attributes["srcdoc"], attributes["sandbox"]) == ("iframe", hostile.to_html(), "allow-scripts")


@settings(derandomize=True, database=None, deadline=None, max_examples=25)
@given(st.text(max_size=40) | st.text("今天气。мир é👍🏽<&a\n", max_size=40))
def test_any_text_is_explained_as_the_pipeline_summarizes_it(bundled, text):
    explanation = explain(bundled, text, max_new_tokens=20)
    assert explanation.summary == bundled(text, max_new_tokens=20)[0]["summary_text"]
    assert "".join(word.text + word.space for word in explanation.words) == explanation.summary.lstrip()
    assert all(0 <= word.copy_share <= 1 for word in explanation.words)
    assert all(html.escape(word.text) in explanation.to_html() for word in explanation.source_words)

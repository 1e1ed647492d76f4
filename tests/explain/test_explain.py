import re
from html.parser import HTMLParser

import pytest
import torch
from corpus import meetings, small_model, tokenizer_for
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml.html import fromstring
from sample_traces import chosen_from, ferry_log
from transformers import pipeline

from ias_hf.explain import explain
from ias_hf.explain.page import passes
from ias_hf.explain.words import locate

TEXT = "At the market, Zyxqo met Blive. It rained."


@pytest.fixture(scope="module")
def summarizer(trained_folder):
    return pipeline("summarization", model=trained_folder, device="cpu")


@pytest.fixture(scope="module")
def both(sentence_folder):
    """It chooses sentences, and can rewrite."""
    return pipeline("summarization", model=sentence_folder, device="cpu")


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


def parsed(explanation):
    return fromstring(explanation.to_html())


def paragraphs(page):
    return [(each.tag, each.text_content()) for each in page.get_element_by_id("document")]


def linked(page):
    """The text of each link in the summary, and of the place that it leads to."""
    links = page.xpath("//*[@id='summary']/a[@href]")
    return [(link.text_content(), page.get_element_by_id(link.get("href")[1:]).text_content()) for link in links]


PASTED = (
    "# Harbour news\r\n\r\nThe port&#39;s old ware-\r\nhouse is full. A new one opens in May.\r\n\r\n"
    "- Ferries are free.\r\n\r\n2. Lorries pay double.\r\n"
)
SHOWN = [
    ("h3", "Harbour news"),
    ("p", "The port's old warehouse is full. A new one opens in May."),
    ("p", "• Ferries are free."),
    ("p", "2. Lorries pay double."),
]


def test_chosen_sentences_are_marked_in_the_whole_document_and_the_others_shaded():
    explanation = chosen_from(PASTED, [2, 3], nearness=[0, 0.4, 1, 1, 0.1], title="news.txt")
    page = parsed(explanation)
    assert paragraphs(page) == SHOWN
    assert linked(page) == [("A new one opens in May.",) * 2, ("Ferries are free.",) * 2]
    assert [mark.get("id") for mark in page.iter("mark")] == ["s2", "s3"]
    assert [page.get_element_by_id(f"s{at}").get("style") for at in (0, 1, 4)] == [None, "--shade:0.40", "--shade:0.10"]
    assert page.findtext(".//title") == page.findtext(".//h1") == "Summary of news.txt"
    assert not page.find_class("notice")


def test_the_words_of_chosen_sentences_are_copied_from_their_own_sentence():
    explanation = chosen_from("It is wet. It is cold.", [1])
    assert [(word.text, word.copy_share, word.source) for word in explanation.words] == [
        ("It", 1, 3),
        ("is", 1, 4),
        ("cold.", 1, 5),
    ]


def test_a_sentence_that_a_limit_cut_is_shown_cut_and_leads_to_the_whole(both):
    sentence = "The harbour bridge will close for six weeks."
    assert linked(parsed(explain(both, sentence, max_words=3))) == [("The harbour bridge…", sentence)]


def test_a_limit_shorter_than_the_first_word_leaves_an_ellipsis_without_a_source(both, monkeypatch):
    trace = both.trace(ferry_log(100), rewrite=True, max_new_tokens=2)
    last = trace.drafts[-1]
    unwritten = last._replace(sequences=torch.full_like(last.sequences, both.tokenizer.pad_token_id))
    monkeypatch.setattr(both, "trace", lambda text, **options: trace._replace(drafts=(unwritten,), summary="…"))
    words = explain(both, trace.text, rewrite=True).words
    assert [(word.text, word.source) for word in words] == [("…", None)]


def test_the_word_view_keeps_the_paragraphs_too(both):
    page = parsed(explain(both, PASTED, rewrite=True))
    assert paragraphs(page) == SHOWN
    assert ("warehouse", "warehouse") in linked(page)


@pytest.mark.parametrize("rewrite", [False, True])
def test_the_page_says_where_the_text_was_cut_and_shows_the_rest(both, rewrite):
    text = "It rained on Monday. It snowed on Tuesday.\n\nThe sun came out on Friday."
    length = len(both.tokenizer("It rained on Monday.").input_ids)
    page = parsed(explain(both, text, max_source_length=length, rewrite=rewrite, max_new_tokens=8))
    assert [text for _, text in paragraphs(page)] == [
        "It rained on Monday.The text was cut here. The model read nothing further. It snowed on Tuesday.",
        "The sun came out on Friday.",
    ]
    assert "read only its first 28%" in page.get_element_by_id("result").text_content()


def test_a_long_text_is_shown_whole_with_its_digest_in_place(both):
    text = ferry_log(5000)
    explanation = explain(both, text, rewrite=True, max_new_tokens=8)
    page = parsed(explanation)
    assert [shown for _, shown in paragraphs(page)] == text.split("\n\n")
    read = [word.text for word in page.xpath("//*[@id='document']//span[@id]")]
    assert read == [word.text for word in explanation.source_words]
    assert len(read) < 500
    assert "chosen from all of it" in page.find_class("notice")[0].text


def test_the_words_of_a_digest_are_found_though_it_is_out_of_order():
    text = "# Tides\n\nThe sea rose.[4] The wall held. The sea fell. The town slept."
    digest = "The sea fell. The sea rose. Unseen Tides."
    places = locate(digest.split(), text, [(0, len(text))])
    assert [text[places[first][0] : places[last][1]] for first, last in [(0, 2), (3, 5), (7, 7)]] == [
        "The sea fell.",
        "The sea rose.[4]",
        "Tides",
    ]
    assert 6 not in places


def test_each_paragraph_runs_the_way_of_most_of_its_letters():
    text = "الجسر مغلق اليوم.\n\nمرحبا is how the ferry's captain greets everyone.\n\nBBC: الجسر مغلق حتى شهر مايو."
    page = parsed(chosen_from(text, [1]))
    assert [each.get("dir") for each in page.get_element_by_id("document")] == ["rtl", "ltr", "rtl"]
    assert page.get_element_by_id("summary")[0].get("dir") == "ltr"


def test_each_pass_shows_its_changes_apart_and_under_a_legend():
    section = passes([["a ", "b"], ["a ", "x ", "c"], ["a ", "x ", "c"]], "")
    assert "<del>Removed</del> <ins>Added</ins>" in section
    assert "a <del>b</del> <ins>x c</ins>" in " ".join(section.split())
    assert "Pass 3, unchanged" in section


def test_passes_over_sentences_are_shown_only_if_they_differ():
    page = parsed(chosen_from("It is wet. It is cold.", [1], drafts=[[0], [1]]))
    assert [(each.tag, each.text) for each in page.xpath("//*[@class='draft']//*[self::del or self::ins]")] == [
        ("del", "It is wet."),
        ("ins", "It is cold."),
    ]
    assert not parsed(chosen_from("It is wet. It is cold.", [1], drafts=[[1], [1]])).find_class("draft")


@pytest.mark.parametrize("rewrite", [False, True])
def test_an_empty_text_gives_one_line_and_no_sections(both, rewrite):
    page = parsed(explain(both, " \n", rewrite=rewrite))
    assert page.get_element_by_id("result").text_content() == "The text is empty, so there is nothing to summarize."
    assert page.find(".//h2") is None


@pytest.mark.parametrize("rewrite", [False, True])
def test_text_is_escaped_everywhere_and_nothing_is_loaded(both, rewrite):
    markup = '"><img/src=x>&lt;img&gt;</script><!--'
    text = f"The sign said {markup} in red. " + ferry_log(80)
    explanation = explain(both, text, markup, rewrite=rewrite, **({} if rewrite else {"ratio": 1}))
    tags = [tag for tag, _ in tags_of(explanation.to_html())]
    assert ("img" in tags, tags.count("script"), tags[-1]) == (False, 1, "script")
    assert not re.search(r"https?:|url\(|@import", explanation.to_html())
    [(tag, attributes)] = tags_of(explanation._repr_html_())
    assert (tag, attributes["srcdoc"], attributes["sandbox"]) == ("iframe", explanation.to_html(), "allow-scripts")


@pytest.mark.parametrize("rewrite", [False, True])
@settings(derandomize=True, database=None, deadline=None, max_examples=25)
@given(text=st.text(max_size=40) | st.text("今天气。мир é👍🏽<&a.#-\n", max_size=40))
def test_any_text_is_explained_as_the_pipeline_summarizes_it(both, summarizer, rewrite, text):
    model = summarizer if rewrite else both
    explanation = explain(model, text, max_new_tokens=20)
    assert explanation.summary == model(text, max_new_tokens=20)[0]["summary_text"]
    assert "".join(word.text + word.space for word in explanation.words) == explanation.summary.lstrip()
    assert all(0 <= word.copy_share <= 1 for word in explanation.words)
    tags = [attributes for _, attributes in tags_of(explanation.to_html())]
    assert {each["href"][1:] for each in tags if "href" in each} <= {each.get("id") for each in tags}

"""The options that shape a summary, with a model that has both grains."""

import csv
import io
import json
from pathlib import Path

import pytest
from first_words import save_csv
from sample_pdf import column, pdf

SENTENCES = [
    "The council closed the old bridge on Monday.",
    "Engineers found deep cracks in two pillars.",
    "Buses will cross the river at Mill Lane.",
    "Repairs should take about nine months in all.",
    "Shop owners fear a slow and costly winter.",
    "The mayor promised them free parking until May.",
]
TEXT = " ".join(SENTENCES)
RUSSIAN = "Городской совет закрыл старый мост после того, как инженеры нашли глубокие трещины в двух опорах. " * 9


@pytest.fixture
def summarize(ias, sentence_folder):
    Path("a.txt").write_text(TEXT)
    return lambda *arguments: ias("summarize", "--model", sentence_folder, *arguments)


@pytest.mark.parametrize(("option", "most_words"), [("--words 17", 17), ("--ratio 0.2", 10)])
def test_a_summary_keeps_to_its_words(summarize, option, most_words):
    assert 7 <= len(summarize("a.txt", *option.split()).out.split()) <= most_words


def test_bullets_are_the_summary_s_sentences(summarize):
    lines = summarize("a.txt", "--sentences", 3, "--bullets").out.splitlines()
    assert len(lines) == 3
    assert set(lines) <= {f"- {sentence}" for sentence in SENTENCES}
    assert " ".join(line[2:] for line in lines) + "\n" == summarize("a.txt", "--sentences", 3).out
    save_csv("t.csv", [["text"], [TEXT]])
    [_, [_, cell]] = csv.reader(io.StringIO(summarize("t.csv", "--sentences", 3, "--bullets").out))
    assert cell.splitlines() == [f"•{line[1:]}" for line in lines]


def test_json_offsets_count_in_the_file_or_cell_as_it_is(summarize):
    text = "  Café news\r\n\r\n" + " \r\n\r\n".join(SENTENCES)
    Path("b.txt").write_bytes(text.encode())
    save_csv("t.csv", [["text"], [text]])
    for file, origin in ("b.txt", {"file": "b.txt"}), ("t.csv", {"row": 1}):
        record = json.loads(summarize(file, "--sentences", 2, "--json").out)
        sentences = record.pop("sentences")
        assert [text[each["start"] : each["end"]] for each in sentences] == [each["text"] for each in sentences]
        assert record == {**origin, "summary": f"{sentences[0]['text']} {sentences[1]['text']}"}


def test_json_gives_each_sentence_s_page_in_a_pdf(summarize):
    Path("a.pdf").write_bytes(pdf(column(SENTENCES[:3]), column(SENTENCES[3:])))
    sentences = json.loads(summarize("a.pdf", "--sentences", 6, "--json").out)["sentences"]
    assert [(each["text"], each["page"]) for each in sentences] == list(zip(SENTENCES, [1, 1, 1, 2, 2, 2], strict=True))


def test_a_rewritten_summary_has_bullets_but_no_offsets(summarize):
    options = ("a.txt", "--rewrite", "--beams", 1, "--passes", 1)
    record = json.loads(summarize(*options, "--json").out)
    assert record.keys() == {"file", "summary"}
    assert " ".join(line[2:] for line in summarize(*options, "--bullets").out.splitlines()) == record["summary"]


def test_a_row_that_the_model_refuses_is_named_and_stops_no_other(summarize):
    save_csv("t.csv", [["text"], [RUSSIAN], [SENTENCES[0]], [RUSSIAN]])
    result = summarize("t.csv", "--rewrite")
    assert [row[1] for row in csv.reader(io.StringIO(result.out))] == ["summary", "", SENTENCES[0], ""]
    assert "t.csv, row 3 under the header: is in a language" in result.err
    assert (result.status, result.err.splitlines()[-1]) == (1, "ias summarize: 2 of 3 rows could not be summarized")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--beams 100000", "--beams: can be at most 64"),
        ("--rewrite --passes 1000", "--passes: can be at most 16"),
        ("--rewrite --words 20", "--rewrite applies only to writing word by word, and --words only"),
    ],
)
def test_options_over_their_limits_or_in_conflict_get_one_line(summarize, options, message):
    save_csv("t.csv", [["text"], [TEXT]])
    result = summarize("t.csv", *options.split())
    [line] = result.err.splitlines()
    assert (result.status in (1, 2), result.out) == (True, "")
    assert message in line


def test_evaluate_takes_the_same_lengths(ias, sentence_folder):
    save_csv("t.csv", [["text", "summary"], [TEXT, TEXT]])

    def recall(count):
        options = ("--model", sentence_folder, "--sentences", count, "--measure", "recall", "--json")
        return json.loads(ias("evaluate", "--test-file", "t.csv", *options).out)["systems"][sentence_folder]["rouge1"]

    assert recall(6)["mean"] == 1
    assert recall(1)["mean"] == pytest.approx(1 / 6, abs=0.03)

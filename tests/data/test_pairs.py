import json

import pytest

from ias_hf.data import InputError, Pair, TableOptions, hold_out, open_table, read_pairs


@pytest.mark.parametrize(
    ("header", "text", "summary"),
    [
        ("id,article,highlights", "b", "c"),
        ("Id,Summary,Text", "c", "b"),
        ("TITLE,id,Description", "c", "a"),
        ("body,from,subject", "a", "c"),
        ("title,summary,document", "c", "b"),
        ("document,summary,summaries", "a", "c"),
    ],
)
def test_usual_columns_are_found(save, header, text, summary):
    [pair], _ = read_pairs(open_table(save("a.csv", f"{header}\na,b,c")))
    assert (pair.text, pair.summary) == (text, summary)


def test_unusable_rows_are_counted_and_positions_run_across_tables(save):
    rows = [("", "x"), ("a b", " "), (None, None), (["a"], "x"), ("a", []), ("c", ["one", "", "two"])]
    lines = "\n".join(json.dumps({"text": text, "summary": summary}) for text, summary in rows)
    pairs, skipped = read_pairs(open_table(save("a.jsonl", lines)), open_table(save("b.csv", "body,title\nd,007")))
    assert pairs == [Pair("c", ["one", "two"], 5), Pair("d", ["007"], 6)]
    assert skipped == {"empty text": 1, "empty summary": 2, "blank row": 1, "text is a list": 1}


@pytest.mark.parametrize(
    ("content", "text_column", "message"),
    [
        ("text,summary\na,\n", None, r"\(empty summary: 1\)"),
        ("text,label\na,b\n", None, "2 'label'; choose one with --summary-column"),
        ("text,title\na,b\n", "title", "both the text and the summary"),
    ],
)
def test_tables_without_pairs_are_refused(save, content, text_column, message):
    with pytest.raises(InputError, match=message):
        read_pairs(open_table(save("a.csv", content), TableOptions(text_column=text_column)))


def pairs_of(texts):
    return [Pair(text, ["summary"], position) for position, text in enumerate(texts)]


def test_hold_out_keeps_duplicates_together_and_follows_the_seed():
    pairs = pairs_of([form.format(number) for form in ["ticket {}", "Ticket  {}"] for number in range(50)])
    kept, held = hold_out(pairs, 20, seed=1)
    assert len(held) == 20
    assert sorted(kept + held) == sorted(pairs)
    assert not {pair.position % 50 for pair in kept} & {pair.position % 50 for pair in held}
    assert hold_out(pairs[::-1], 20, seed=1)[1] == held[::-1]
    assert hold_out(pairs, 20, seed=2)[1] != held


@pytest.mark.parametrize("size", [0, 1, 100])
def test_hold_out_leaves_neither_side_empty(size):
    assert sorted(map(len, hold_out(pairs_of("aabbb"), size))) == [2, 3]
    with pytest.raises(InputError, match="two different texts"):
        hold_out(pairs_of("aA"), size)

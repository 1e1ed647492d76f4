import pytest

from ias_hf.data import InputError, open_table, read_pairs, read_predictions, write_with_column

TEST = "id,text,summary\n1,First text,One\n2,,Skipped\n3,Same text,Three\n4,Same text,Four\n5,=Last text,Five\n"


@pytest.fixture
def read(save):
    test = open_table(save("test.csv", TEST))
    return lambda name, content, **options: read_predictions(save(name, content), test, read_pairs(test)[0], **options)


@pytest.mark.parametrize(
    ("name", "content", "method"),
    [
        ("p.csv", "text,prediction\n'=Last text,e\nSame text,c\nfirst  TEXT,a\nOther,x\nSame text,d", "by 'text'"),
        ("p.csv", "Article;summary\nSame text;c\nSame text;d\n=Last text;e\nFirst text;a", "by 'Article'"),
        ("p.csv", "prediction,ID\ne,5\nd,4\nc,3\na,1", "by 'ID'"),
        ("p.csv", "prediction\na\nb\nc\nd\ne", "by position alone"),
        ("p.txt", "id\tprediction\n5\te\n4\td\n3\tc\n1\ta".encode("utf-16"), "by 'id'"),
        ("p.txt", "a\n\nc\nd\ne\n", "by position alone"),
    ],
)
def test_predictions_are_matched_to_their_texts(read, name, content, method):
    notes = []
    assert read(name, content, say=notes.append) == ["a", "c", "d", "e"]
    assert notes[0].endswith(f"matched {method}")


def test_perfect_predictions_are_not_taken_for_a_copy(read):
    content = "text,generated_summary\n=Last text,Five\nSame text,Three\nSame text,Four\nFirst text,One"
    assert read("p.csv", content) == ["One", "Three", "Four", "Five"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEST, "would be the references"),
        ("text,summary\n=Last text,Five\nSame text,Three\nSame text,Four\nFirst text,One", "would be the references"),
        (
            TEST.replace("summary", "prediction").replace("First", "Other"),
            "1 of the 4 test texts, such as 'First text'",
        ),
        ("id,prediction\n1,a\n2,b\n3,c\n4,d\n6,e", "no row whose 'id' fits 1 of"),
        ("prediction\na\nb", "has 2 summaries, but .* has 5 rows"),
    ],
)
def test_predictions_of_other_texts_and_copies_of_the_references_are_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read("p.csv", content)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl", ".parquet"])
def test_written_summaries_are_read_back_as_they_were(save, tmp_path, suffix):
    test, summaries = open_table(save("test.csv", TEST)), ["-a", "", "=c", "d", "'e"]
    write_with_column(test, tmp_path / f"p{suffix}", "generated_summary", summaries)
    assert read_predictions(tmp_path / f"p{suffix}", test, read_pairs(test)[0]) == ["-a", "=c", "d", "'e"]

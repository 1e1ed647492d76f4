import pytest
from corpus import meetings
from pair_files import write_pairs

from ias_hf.data import InputError, open_table
from ias_hf.training.fit.splits import read_splits


@pytest.fixture
def split(tmp_path):
    def run(train, validation=None):
        lines = []
        given = [open_table(write_pairs(tmp_path / "validation.csv", validation))] if validation else []
        splits = read_splits([open_table(write_pairs(tmp_path / "train.csv", train))], given, lines.append)
        return splits, "\n".join(lines)

    return run


def texts_of(pairs):
    return {pair.text.lower() for pair in pairs}


def test_every_row_is_used_and_no_text_is_on_two_sides(split):
    pairs = meetings(100)
    splits, _ = split(pairs + [(text.upper(), "Another title") for text, _ in pairs])
    assert [len(part) for part in splits] == [160, 20, 20]
    assert sum(len(texts_of(part)) for part in splits) == 100


def test_a_validation_file_only_chooses_and_its_texts_leave_training(split):
    pairs = meetings(120)
    splits, said = split(pairs[:105], validation=pairs[100:])
    assert texts_of(splits.validation) == {text.lower() for text, _ in pairs[100:]}
    assert texts_of(splits.train + splits.test) == {text.lower() for text, _ in pairs[:100]}
    assert "Left out 5 training rows" in said


def test_columns_and_unusable_rows_are_said_aloud(split):
    _, said = split([("", "A title"), ("A text", ""), ("Another", " "), *meetings(20)])
    assert "the text is column 1 'Body'; the summary is column 2 'Title'" in said
    assert "Skipped 3 unusable rows (empty summary: 2, empty text: 1)" in said


def test_too_few_different_texts_are_refused(split):
    with pytest.raises(InputError, match="has 9 different texts"):
        split(meetings(9) * 5)
    assert all(split(meetings(10))[0])


def test_the_digest_follows_every_summary(split):
    pairs = meetings(30)
    digests = {split(pairs[:row] + [(pairs[row][0], "Changed")] + pairs[row + 1 :])[0].digest() for row in range(30)}
    assert len(digests | {split(pairs)[0].digest(), split(pairs)[0].digest()}) == 31

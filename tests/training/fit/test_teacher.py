import pytest
from corpus import meetings
from pair_files import write_pairs

import ias_hf
from ias_hf.data import InputError, Journal

TEXTS = [text for text, _ in meetings(40, seed=9)]


@pytest.fixture
def fit(tmp_path, trained_folder):
    def run(name, texts=TEXTS, **options):
        table = write_pairs(tmp_path / "texts.csv", [(text, "x") for text in texts], header=("Body", "Channel"))
        usual = {"teacher": trained_folder, "model": trained_folder, "max_steps": 2, "device": "cpu"}
        return ias_hf.fit(table, tmp_path / name, **{**usual, **options})

    return run


@pytest.fixture
def interrupted(fit, monkeypatch):
    """A run that was stopped after the teacher's second batch."""
    append = Journal.append

    def append_twice(journal, results):
        append(journal, results)
        if journal.count == 16:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Journal, "append", append_twice)
        fit("model")


def test_a_table_without_summaries_points_to_the_teacher(fit):
    with pytest.raises(InputError, match="no summary column.*--teacher"):
        fit("model", teacher=None)


def test_the_student_is_scored_against_the_teacher_and_the_card_says_who_labelled(fit, tmp_path):
    report = fit("model", [*TEXTS, ""])
    assert all(sample.reference == sample.text.split(", ")[1].split(".")[0] + "." for sample in report.samples)
    assert report.scores.by_system["untuned"]["rouge1"] == 1  # it is the teacher itself
    assert f"{report.texts_per_second / report.teacher_texts_per_second:,.1f} times as many as its teacher" in str(
        report
    )
    assert "model-labelled" in (tmp_path / "model" / "README.md").read_text(encoding="utf-8")
    assert all(path.is_file() for path in (tmp_path / "model").iterdir())  # the teacher's summaries are gone


def test_the_teacher_goes_on_where_it_stopped(fit, interrupted, tmp_path):
    lines = []
    fit("model", say=lines.append)
    assert any("24 of 40 summaries left" in line for line in lines)
    fit("unbroken")
    assert len({(tmp_path / name / "model.safetensors").read_bytes() for name in ("model", "unbroken")}) == 1


def test_the_teachers_work_on_other_texts_is_neither_used_nor_dropped_unasked(fit, interrupted):
    lines = []
    with pytest.raises(InputError, match="texts or --teacher have changed"):
        fit("model", TEXTS[1:])
    fit("model", TEXTS[1:], overwrite=True, say=lines.append)
    assert any("39 of 39 summaries left" in line for line in lines)

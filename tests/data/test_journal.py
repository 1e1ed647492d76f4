import pytest

from ias_hf.data import InputError, Journal
from ias_hf.data.outputs import locked_folder


def test_a_journal_cut_at_any_byte_keeps_its_whole_batches_and_goes_on(tmp_path):
    path = tmp_path / "journal"
    journal = Journal(path, "job")
    journal.append(["a\n", "é"])
    first = path.stat().st_size
    journal.append([{"b": 1}])
    whole = path.read_bytes()
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        journal = Journal(path, "job")
        kept = ["a\n", "é"] if size >= first else []
        assert (list(journal.results()), journal.count, journal.is_stale) == (kept, len(kept), False)
        journal.append(["c"])
        assert list(Journal(path, "job").results()) == [*kept, "c"]


def test_another_job_s_results_are_never_given_and_last_until_the_first_batch(tmp_path):
    path = tmp_path / "journal"
    Journal(path, {"beams": 1}).append(["old"])
    other = Journal(path, {"beams": 2})
    assert (other.is_stale, other.count, list(other.results())) == (True, 0, [])
    assert Journal(path, {"beams": 1}).count == 1
    other.append(["new"])
    assert list(Journal(path, {"beams": 2}).results()) == ["new"]


def test_a_folder_is_private_has_one_holder_and_goes_when_empty(tmp_path):
    with locked_folder(tmp_path / "work") as folder:
        assert folder.stat().st_mode & 0o077 == 0
        with pytest.raises(InputError, match="another run"), locked_folder(folder):
            pass
        assert folder.exists()
    assert not folder.exists()

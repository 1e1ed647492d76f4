import pytest

from ias_hf.data import InputError, list_documents


def test_folders_give_their_visible_documents_in_order_and_count_the_rest(save, tmp_path):
    documents = ["a.md", "b.TXT", "c.docx", "d.html", "sub/e.txt.gz"]
    hidden = [".git/d.txt", "._b.txt", "~$c.docx", "out.csv.ias-unfinished/summaries.jsonl"]
    for name in [*documents, *hidden, "photo.png", "scan.PNG", "old.zip", "Makefile"]:
        save(name, "")
    (tmp_path / "loop").symlink_to(tmp_path)
    files, skipped = list_documents(["-", tmp_path, tmp_path / "photo.png"])
    assert files == ["-", *(str(tmp_path / name) for name in [*documents, "photo.png"])]
    assert skipped == {".png": 2, ".zip": 1, "no extension": 1, "linked folder": 1}


def test_missing_paths_and_folders_without_documents_are_refused(tmp_path):
    with pytest.raises(InputError, match="holds no documents"):
        list_documents([tmp_path])
    with pytest.raises(InputError, match="gone: No such file"):
        list_documents([tmp_path / "gone"])

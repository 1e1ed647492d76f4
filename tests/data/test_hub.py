import json

import pytest

from ias_hf.data import InputError, open_dataset, open_table


@pytest.fixture
def hub(save, tmp_path, monkeypatch):
    """`team/tickets` is a local folder with a configuration `v2`, whose train split fails if it is ever read."""
    import datasets

    splits = "".join(f"  - {{split: {split}, path: {split}.jsonl}}\n" for split in ("train", "test"))
    save("tickets/README.md", f"---\nconfigs:\n- config_name: v2\n  data_files:\n{splits}---\n")
    save("tickets/train.jsonl", "broken")
    save("tickets/test.jsonl", "\n".join(json.dumps({"id": id, "text": "a b"}) for id in ("007", "008")))
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    for name in ("load_dataset", "load_dataset_builder"):

        def load_local(name, config, load=getattr(datasets, name), **settings):  # noqa: B008
            folder = {"team/tickets": tmp_path / "tickets"}[name]
            return load(str(folder), config, cache_dir=str(tmp_path / "cache"), **settings)

        monkeypatch.setattr(datasets, name, load_local)


def test_only_the_chosen_split_is_fetched(hub):
    table = open_dataset("team/tickets", "test", "v2")
    assert (table.columns, [row.cells for row in table.rows()]) == (["id", "text"], [["007", "a b"], ["008", "a b"]])
    assert open_dataset("team/tickets", "test[:1]", "v2").num_rows == 1
    with pytest.raises(InputError, match="team/tickets: cannot be read.*--split"):
        open_dataset("team/tickets", "train", "v2")
    with pytest.raises(InputError, match=r"no split 'dev'; choose one of \['train', 'test'\]"):
        open_dataset("team/tickets", "dev", "v2")


def test_paths_and_hub_names_are_not_taken_for_each_other(tmp_path):
    with pytest.raises(InputError, match="is a local path"):
        open_dataset(str(tmp_path))
    with pytest.raises(InputError, match="No such file"):
        open_table("team/tickets")

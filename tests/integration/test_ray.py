"""The Ray Data example, on a local cluster."""

import runpy
import sys

import pyarrow
import pytest
from integration.processes import ROOT
from prose import ARTICLE
from pyarrow import parquet
from transformers import pipeline

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    """A cluster that talks to nothing outside this machine."""
    # Without this file Ray asks the clouds' metadata servers where it runs, even when it reports no usage.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # which makes Ray use the loopback address alone
    import ray

    ray.init(address="local", num_cpus=3, include_dashboard=False)
    yield
    ray.shutdown()


def test_every_row_of_a_folder_gets_the_pipelines_summary(cluster, tmp_path, monkeypatch):
    texts = [ARTICLE, None, "Not approved.", ARTICLE[500:]]
    (tmp_path / "in").mkdir()
    for start in (0, 2):
        table = pyarrow.table({"id": [start, start + 1], "text": texts[start : start + 2]})
        parquet.write_table(table, tmp_path / "in" / f"{start}.parquet")
    monkeypatch.setattr(sys, "argv", ["example", str(tmp_path / "in"), str(tmp_path / "out")])

    runpy.run_path(str(ROOT / "examples" / "summarize_with_ray.py"), run_name="__main__")

    written = parquet.read_table(tmp_path / "out").sort_by("id")["generated_summary"].to_pylist()
    assert written == [each["summary_text"] for each in pipeline("summarization", device="cpu")(texts)]

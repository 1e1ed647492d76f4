import pytest


@pytest.fixture
def offline_evaluate(tmp_path_factory, monkeypatch):
    """Keep `evaluate` away from the network and from the user's cache."""
    import evaluate

    monkeypatch.setattr(evaluate.config, "HF_EVALUATE_OFFLINE", True)
    for cache in ("HF_MODULES_CACHE", "HF_METRICS_CACHE"):
        monkeypatch.setattr(evaluate.config, cache, tmp_path_factory.getbasetemp() / cache.lower())

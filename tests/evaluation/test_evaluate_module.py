import subprocess
import sys

import evaluate
import pytest

from ias_hf.evaluation import ROUGE_MODULE, rouge


@pytest.fixture(scope="module")
def metric(tmp_path_factory):
    cache = tmp_path_factory.mktemp("evaluate")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(evaluate.config, "HF_EVALUATE_OFFLINE", True)
        patch.setattr(evaluate.config, "HF_MODULES_CACHE", cache / "modules")
        yield evaluate.load(ROUGE_MODULE, cache_dir=str(cache))


@pytest.mark.parametrize("references", [["the cat sat", "привет"], [["the cat sat", "a cat"], "привет мир"]])
@pytest.mark.parametrize("options", [{}, {"measure": "recall", "stem": False}])
def test_the_module_gives_the_scores_of_the_function(metric, references, options):
    predictions = ["the cats", "привет мир"]
    scores = metric.compute(predictions=predictions, references=references, **options)
    assert scores == rouge(predictions, references, **options)


def test_pairs_can_be_added_one_at_a_time_also_when_combined(metric):
    metric.add(prediction="the cat", reference="the cat")
    evaluate.combine([metric]).add(prediction="the cat", reference=["the cat", "a dog"])
    assert metric.compute()["rouge1"] == 3 / 4


def test_the_module_takes_the_hub_modules_name_for_stemming(metric):
    assert metric.compute(predictions=["cats"], references=["cat"], use_stemmer=False)["rouge1"] == 0


def test_scoring_loads_neither_evaluate_nor_datasets_nor_sacrebleu():
    script = (
        "import sys; from ias_hf.evaluation import rouge; rouge(['a'], ['a']);"
        "print(sorted({'evaluate', 'datasets', 'sacrebleu'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"

import copy

import pytest
import torch
from corpus import arguments, encoded, meetings, small_model, tokenizer_for
from prose import ARTICLE
from tiny import ALL_PRESETS, batch_of, random_rows, tiny_model
from transformers import pipeline

from ias_hf import IASTrainer

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

BATCH = batch_of(random_rows([9, 2, 40]), random_rows([5, 7, 3], seed=1))


def on_cuda(batch):
    return {name: value.cuda() for name, value in batch.items()}


@pytest.fixture(autouse=True)
def without_tf32():
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield


@pytest.mark.parametrize("preset", ALL_PRESETS)
def test_loss_and_gradients_equal_the_cpus(preset):
    model = tiny_model(preset).train()
    results = []
    for each, batch in ((model, BATCH), (copy.deepcopy(model).cuda(), on_cuda(BATCH))):
        loss = each(**batch).loss
        results.append([loss, *torch.autograd.grad(loss, list(each.parameters()))])
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-3, check_device=False)


@pytest.mark.parametrize("settings", [{}, {"num_beams": 4, "no_repeat_ngram_size": 2}, {"repetition_penalty": 1.3}])
@pytest.mark.parametrize("preset", ALL_PRESETS)
def test_summaries_equal_the_cpus(preset, settings):
    model = tiny_model(preset)
    expected = model.generate(**BATCH, **settings, max_new_tokens=12)
    assert model.cuda().generate(**on_cuda(BATCH), **settings, max_new_tokens=12).tolist() == expected.tolist()


@pytest.mark.parametrize("precision", [{}, {"bf16": True}, {"fp16": True}])
def test_every_stage_trains_and_the_result_summarizes(precision, tmp_path):
    pairs = meetings(2000)
    tokenizer = tokenizer_for(pairs)
    torch.manual_seed(0)
    stages = {"rl_weight": 0.5, "rl_start_step": 0.95, "rl_max_new_tokens": 12, "iterations_start_step": 0.8}
    args = arguments(tmp_path, use_cpu=False, max_steps=200, per_device_train_batch_size=32, **stages, **precision)
    trainer = IASTrainer(
        small_model(tokenizer), args, train_dataset=encoded(pairs, tokenizer), processing_class=tokenizer
    )
    trainer.train()
    trainer.save_model()

    summarizer = pipeline("summarization", model=str(tmp_path))

    assert summarizer.device.type == "cuda"
    assert summarizer("At the market, Zyxqo met Blive.") == [{"summary_text": "Zyxqo met Blive."}]


@pytest.mark.parametrize(
    "options", [{}, {"num_beams": 3, "no_repeat_ngram_size": 3}, {"max_words": 300, "num_iterations": 2}]
)
def test_chosen_sentences_equal_the_cpus(sentence_folder, options):
    texts = [ARTICLE, ARTICLE[600:], "Not approved."]
    on_cpu, on_gpu = (pipeline("summarization", model=sentence_folder, device=each) for each in ("cpu", "cuda"))
    assert on_gpu(texts, **options) == on_cpu(texts, **options)


def test_the_sentence_pointers_loss_equals_the_cpus(sentence_folder):
    summarizer = pipeline("summarization", model=sentence_folder, device="cpu")
    batch = summarizer.tokenizer([ARTICLE], text_target=["A flood barrier opened."], return_tensors="pt")
    expected = summarizer.model(**batch, rewrite=False).loss
    torch.testing.assert_close(
        summarizer.model.cuda()(**on_cuda(batch), rewrite=False).loss.cpu(), expected, atol=1e-3, rtol=1e-3
    )


def test_replayed_steps_keep_no_memory_and_leave_sampling_random():
    model, batch = tiny_model("ias-small").cuda(), on_cuda(BATCH)

    def sample():
        return model.generate(**batch, do_sample=True, top_k=0, min_new_tokens=8, max_new_tokens=8).tolist()

    with torch.inference_mode():
        samples = [sample() for _ in range(5)]
    reserved = torch.cuda.memory_reserved()
    samples += [sample() for _ in range(20)]

    assert torch.cuda.memory_reserved() == reserved
    assert len(set(map(str, samples))) == len(samples)

"""T5 and BART under our trainer and pipeline, and other people's tokenizers under our model."""

import pytest
import torch
from corpus import arguments, encoded, meetings, small_model, tokenizer_for
from integration.t5 import tiny_t5
from transformers import AutoTokenizer, BartConfig, BartForConditionalGeneration, DataCollatorForSeq2Seq, pipeline

from ias_hf import IASTrainer
from ias_hf.training import other_models

PAIRS = meetings(64)
TOKENIZER = tokenizer_for(PAIRS)
ARTICLE = (
    "The city council opened a new bridge over the river on Monday, after two years of work. The bridge replaces a "
    "ferry that had carried commuters since 1921 and often stopped in winter. Mayor Anna Lind said that it would cut "
    "the journey to the harbour from forty minutes to ten. It cost 38 million euros, of which the state paid half. "
    "Cyclists have a lane of their own, and buses will start to cross in May. Shop owners near the old ferry landing "
    "fear that they will lose customers, and have asked the council for lower rents. The council will discuss the "
    "request next month. The ferry itself is to become a museum, run by its former crew and open at weekends. "
    "Engineers expect the bridge to carry twelve thousand vehicles a day and to last for at least a hundred years."
)


def new_t5(**settings):
    torch.manual_seed(0)
    return tiny_t5(TOKENIZER, **settings)


def trainer_of(model, folder, pairs=PAIRS, tokenizer=TOKENIZER, **settings):
    args = arguments(folder, rl_max_new_tokens=6, **settings)
    return IASTrainer(model, args, train_dataset=encoded(pairs, tokenizer), processing_class=tokenizer)


def test_the_reward_alone_steers_t5(tmp_path):
    trainer = trainer_of(new_t5(), tmp_path, rl_weight=1, rl_num_samples=4, max_steps=60, logging_steps=5)
    trainer.reward_function = lambda summaries, _: [sum(map(str.isupper, summary)) / 6 for summary in summaries]
    trainer.train()
    first, *_, last, _ = trainer.state.log_history
    assert last["reward_sample"] > 1.5 * first["reward_sample"]


def test_t5s_loss_is_its_own_and_accumulates_like_one_batch(tmp_path):
    def trained(batch_size):
        sizes = {"per_device_train_batch_size": batch_size, "gradient_accumulation_steps": 16 // batch_size}
        trainer = trainer_of(new_t5(), tmp_path, max_steps=1, optim="sgd", max_grad_norm=0, learning_rate=1, **sizes)
        trainer.train()
        return trainer

    large, dataset = trained(16), encoded(PAIRS[:8], TOKENIZER)
    torch.testing.assert_close(trained(4).model.state_dict(), large.model.state_dict(), atol=1e-5, rtol=1e-4)
    own_loss = large.model(**large.data_collator(dataset)).loss.item()
    assert large.evaluate(dataset)["eval_loss"] == pytest.approx(own_loss)


def test_t5s_samples_are_scored_under_the_distribution_that_drew_them(tmp_path, monkeypatch):
    model, drawn, scored = new_t5(dropout_rate=0.5), [], []
    model.generation_config.update(
        num_beams=2, do_sample=True, top_k=3, temperature=0.5, repetition_penalty=3.0, forced_bos_token_id=7
    )
    model.generation_config.eos_token_id = list(range(1, 40))  # so that samples end at different steps
    multinomial, forward = torch.multinomial, other_models.forward

    def draw(probabilities, **options):
        tokens = multinomial(probabilities, **options)
        drawn.append(probabilities.gather(1, tokens).log())
        return tokens

    def score(*args, samples, **options):
        outputs = forward(*args, samples=samples, **options)
        scored.append((samples, outputs.sampled_log_probs))
        return outputs

    monkeypatch.setattr(torch, "multinomial", draw)
    monkeypatch.setattr(other_models, "forward", score)
    trainer_of(model, tmp_path, rl_weight=0.5, rl_num_samples=16, max_steps=1).train()

    [(samples, log_probs)] = scored
    assert (samples == -100).any()
    torch.testing.assert_close(log_probs, torch.cat(drawn, dim=1) * (samples != -100), atol=1e-4, rtol=0)
    assert (model.generation_config.top_k, model.generation_config.num_beams) == (3, 2)


def test_bart_trains_with_the_reward_and_evaluates_by_generating(tmp_path):
    sides = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sides.items()}
    tokens = {"pad_token_id": 0, "bos_token_id": 0, "eos_token_id": 1, "decoder_start_token_id": 1}
    model = BartForConditionalGeneration(BartConfig(vocab_size=len(TOKENIZER), d_model=16, **sizes, **tokens))
    settings = {"rl_weight": 0.5, "label_smoothing_factor": 0.1, "predict_with_generate": True}
    trainer, dataset = trainer_of(model, tmp_path, max_steps=4, **settings), encoded(PAIRS[:8], TOKENIZER)
    trainer.compute_metrics = lambda _: {}
    before = trainer.evaluate(dataset)["eval_loss"]
    trainer.train()
    assert trainer.evaluate(dataset)["eval_loss"] < before


def test_labels_that_never_end_are_refused(tmp_path):
    trainer = trainer_of(small_model(TOKENIZER), tmp_path, max_steps=1)
    trainer.train_dataset = [{**row, "labels": row["labels"][:-1]} for row in trainer.train_dataset]
    with pytest.raises(ValueError, match="never learn to stop"):
        trainer.train()


@pytest.mark.downloads
@pytest.mark.parametrize("name", ["google-t5/t5-small", "facebook/bart-large-cnn"])
def test_the_pipeline_uses_a_models_own_prefix_and_settings(name):
    summarizer = pipeline("summarization", model=name, device="cpu")
    model, tokenizer = summarizer.model, summarizer.tokenizer
    settings = dict(model.config.task_specific_params["summarization"])
    written = model.generate(**tokenizer(settings.pop("prefix", "") + ARTICLE, return_tensors="pt"), **settings)

    [result] = summarizer(ARTICLE, whole_sentences=False)

    expected = tokenizer.decode(written[0], skip_special_tokens=True, clean_up_tokenization_spaces=False)
    assert result["summary_text"] == expected
    assert "bridge" in result["summary_text"]


@pytest.mark.downloads
@pytest.mark.parametrize("name", ["openai-community/gpt2", "google-t5/t5-small", "google-bert/bert-base-cased"])
def test_a_new_model_learns_with_someone_elses_tokenizer(name, tmp_path):
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = small_model(tokenizer, shortlist_size=None)
    pairs = [("Anna met Tom at the market.", "Anna met Tom"), ("It rained on the old bridge all day.", "Bad weather")]
    trainer = trainer_of(model, tmp_path, pairs, tokenizer, max_steps=100, rl_start_step=98, rl_weight=0.1)
    trainer.train()
    trainer.save_model()

    summarizer = pipeline("summarization", model=tmp_path)

    assert [result["summary_text"] for result in summarizer([text for text, _ in pairs])] == [s for _, s in pairs]
    batch = DataCollatorForSeq2Seq(summarizer.tokenizer)(encoded(pairs, summarizer.tokenizer))
    assert (batch["labels"] == model.config.eos_token_id).sum() == 2  # the saved tokenizer still pads and ends

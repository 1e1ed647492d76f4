"""The sentence grain against its literal transcription, and what training it does."""

import random

import pytest
import torch
from corpus import arguments
from sentence_equations import STOP, SentenceTranscription, likeliest
from tiny import tiny_model
from transformers import AutoModel, DataCollatorForSeq2Seq, Seq2SeqTrainer, Seq2SeqTrainingArguments, pipeline

from ias_hf import IASTrainer, train_tokenizer
from ias_hf.extractive import losses
from ias_hf.extractive.losses import SelfCritical
from ias_hf.extractive.pointer import Pointing
from ias_hf.text.document import read_sentences

PAIRS = [
    (
        "The harbour bridge closes early in May. It carries the busy coast road.\n\nEngineers found cracks in the "
        "bridge's cables, and in the cables of the old bridge. Ferries will run all day long. The harbour bridge is "
        "ninety years old. Nobody minds. Drivers must find another way round.",
        "The harbour bridge closes, since the cables of the bridge have cracks.",
    ),
    (
        "Rain fell on the hills all day. Farmers were glad of the rain. A well-known river rose by night. Schools "
        "shut for the rest of the week.",
        "Rain made farmers glad.",
    ),
]
TOKENIZER = train_tokenizer([text for pair in PAIRS for text in pair], vocab_size=300, min_texts=1)
SIZES = {"vocab_size": len(TOKENIZER), "sentence_embedding_size": 9, "sentence_encoder_size": 6}
BATCH = DataCollatorForSeq2Seq(TOKENIZER)([TOKENIZER(text, text_target=summary) for text, summary in PAIRS])


@pytest.fixture
def model():
    model = tiny_model("ias-small", use_sentence_pointer=True, **SIZES)
    model.set_tokenizer(TOKENIZER)
    with torch.no_grad():
        for parameter in model.sentence_pointer.encoder.parameters():
            parameter *= 0.5  # so that no probability rounds to 1
    return model


def transcriptions(model):
    return [SentenceTranscription(model, read_sentences(text), 0.6 * len(text.split())) for text, _ in PAIRS]


def gradients(loss, model):
    return torch.autograd.grad(loss, list(model.sentence_pointer.parameters()), materialize_grads=True)


@pytest.mark.parametrize("passes", [1, 3])
def test_losses_gradients_and_choices_match_the_equations(model, passes):
    output, literal = model(**BATCH, rewrite=False, num_iterations=passes), transcriptions(model)
    terms = [each.losses(summary, passes) for each, (_, summary) in zip(literal, PAIRS, strict=True)]
    likelihood, salience = (sum(each) / len(PAIRS) for each in zip(*terms, strict=True))

    torch.testing.assert_close(
        [output.likelihood_loss, output.salience_loss], [likelihood, salience], atol=1e-4, rtol=1e-4
    )
    torch.testing.assert_close(
        gradients(output.loss, model), gradients(likelihood + salience, model), atol=1e-3, rtol=1e-3
    )
    expected = [
        " ".join(each.sentences[at].text for at in sorted(each.passes(passes, likeliest)[0])) for each in literal
    ]
    sequences = model.generate(BATCH["input_ids"], rewrite=False, num_iterations=passes)
    assert TOKENIZER.batch_decode(sequences, skip_special_tokens=True) == expected


def test_the_self_critical_loss_matches_equation_17(model, monkeypatch):
    steps, advance = [], Pointing.advance
    monkeypatch.setattr(Pointing, "advance", lambda self, *a: steps.append(a[1]) or advance(self, *a))
    output, expected = model(**BATCH, rewrite=False, self_critical=SelfCritical(8)), 0

    for literal, (_, summary), rows in zip(
        transcriptions(model), PAIRS, torch.stack(steps, 2)[:, 1:].tolist(), strict=True
    ):
        paths = [[action if action < len(literal.sentences) else STOP for action in row] for row in rows]
        runs = [literal.passes(1, lambda chosen, _, path=path: path[len(chosen)]) for path in paths]
        rewards = [literal.reward(chosen, summary) for chosen, _, _ in runs]  # the greedy choice's comes first
        for reward, (_, probabilities, _) in zip(rewards[1:], runs[1:], strict=True):
            expected += ((sum(rewards) - reward) / 8 - reward) * sum(p.log() for p in probabilities)

    assert output.rl_loss != 0
    torch.testing.assert_close(output.rl_loss, 30 * expected / 16, atol=1e-4, rtol=1e-3)


def alarms(count, seed):
    """Texts in a made-up language, each summed up by its one sentence that holds "zorp"."""
    chance, pairs = random.Random(seed), []
    for _ in range(count):
        sentences = [["".join(chance.choices("bdklmnaeiu", k=4)) for _ in range(5)] for _ in range(5)]
        (key := chance.choice(sentences))[chance.randrange(1, 5)] = "zorp"
        pairs.append(
            tuple(" ".join(f"{' '.join(words).capitalize()}." for words in each) for each in (sentences, [key]))
        )
    return pairs


@pytest.mark.parametrize("settings", [{}, {"rl_weight": 0.9, "rl_num_samples": 3, "rl_start_step": 0.5, "bf16": True}])
def test_the_trainer_teaches_a_new_pointer_which_then_is_the_default(settings, tmp_path):
    pairs = alarms(800, seed=0)
    tokenizer = train_tokenizer([text for text, _ in pairs], vocab_size=300)
    torch.manual_seed(0)
    config = tiny_model(use_sentence_pointer=True, **{**SIZES, "vocab_size": 300}, summary_words=20).config
    dataset = [tokenizer(text, text_target=summary) for text, summary in [*pairs, ("", "Empty.")]]
    args = arguments(tmp_path, rewrite=False, max_steps=50, per_device_train_batch_size=16, **settings)
    trainer = IASTrainer(AutoModel.from_config(config), args, train_dataset=dataset, processing_class=tokenizer)
    trainer.train()
    trainer.save_model()

    texts, summaries = zip(*alarms(20, seed=1), strict=True)
    results = pipeline("summarization", model=str(tmp_path), device="cpu")(texts)
    assert [result["summary_text"] for result in results] == list(summaries)


def test_accumulated_batches_give_the_gradient_of_one(model, tmp_path, monkeypatch):
    monkeypatch.setattr(losses, "_VARIED_SHARE", 0)
    dataset = [TOKENIZER(text, text_target=summary) for text, summary in [*PAIRS, PAIRS[0], ("Empty.", "")]]
    weights, results = {name: value.clone() for name, value in model.state_dict().items()}, []
    for size in (4, 1):
        model.load_state_dict(weights)
        batching = {"per_device_train_batch_size": size, "gradient_accumulation_steps": 4 // size}
        args = arguments(tmp_path, rewrite=False, max_steps=1, optim="sgd", max_grad_norm=0, **batching)
        IASTrainer(model, args, train_dataset=dataset, processing_class=TOKENIZER).train()
        results.append({name: value - weights[name] for name, value in model.state_dict().items()})
    assert results[0]["sentence_pointer.key.weight"].any()
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-3)


def test_a_reward_of_ones_own_is_given_whole_sentences(model, tmp_path):
    seen = []
    args = arguments(tmp_path, rewrite=False, max_steps=1, rl_weight=0.5, rl_num_samples=2)
    dataset = [TOKENIZER(PAIRS[1][0], text_target=PAIRS[1][1])]

    def reward(summaries, references):
        seen.extend(zip(summaries, references, strict=True))
        return list(map(len, summaries))

    IASTrainer(model, args, train_dataset=dataset, processing_class=TOKENIZER, reward_function=reward).train()
    assert [reference for _, reference in seen] == [PAIRS[1][1]] * 3
    assert all(each.text in PAIRS[1][0] for summary, _ in seen for each in read_sentences(summary))


@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_a_stock_trainer_leaves_a_model_that_writes_word_by_word(model, smoothing, tmp_path):
    model.config.update({"rewrite": False, "compress_sentences": True})
    args = arguments(tmp_path, Seq2SeqTrainingArguments, max_steps=1, label_smoothing_factor=smoothing)
    dataset = [TOKENIZER(text, text_target=summary) for text, summary in PAIRS]
    Seq2SeqTrainer(model, args, DataCollatorForSeq2Seq(TOKENIZER, model), dataset).train()
    assert model.config.rewrite
    assert not model.config.compress_sentences

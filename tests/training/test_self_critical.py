import pytest
import torch
from corpus import arguments, encoded, meetings, small_model, tokenizer_for
from tiny import END, batch_of, padded, tiny_model

from ias_hf import IASTrainer
from ias_hf.training.self_critical import rewards_of, rouge_l_reward, self_critical_loss

PAIRS = meetings(400)
TOKENIZER = tokenizer_for(PAIRS)


def train(model, folder, pairs=PAIRS, reward_function=rouge_l_reward, **settings):
    dataset = encoded(pairs, TOKENIZER)
    args = arguments(folder, rl_max_new_tokens=12, **settings)
    trainer = IASTrainer(
        model, args, train_dataset=dataset, processing_class=TOKENIZER, reward_function=reward_function
    )
    trainer.train()
    return trainer.state.log_history


@pytest.mark.parametrize(
    ("sample", "greedy", "direction"), [("a b c", "x y z", 1), ("x y z", "a b c", -1), ("a b", "b c", 0)]
)
def test_a_step_favours_a_sample_that_beats_the_baseline(sample, greedy, direction):
    model, batch = tiny_model(), batch_of([[5, 6, 7, END]], [[5, END]])

    def sample_log_probs():
        return model(**batch, samples=padded([[5, 6, 7]])).sampled_log_probs

    before = sample_log_probs()
    rewards = [rewards_of(rouge_l_reward, [summary], ["a b c"]) for summary in (sample, greedy)]
    self_critical_loss(before, *rewards).backward()
    torch.optim.SGD(model.parameters(), lr=1e-3).step()

    assert (sample_log_probs().sum() - before.sum()).sign() == direction


def test_the_reward_is_rouge_l_on_words():
    summaries = ["the the the the the the", "", ".", "привет мир"]
    rewards = rouge_l_reward(summaries, ["the cat sat"] * 3 + ["привет мир"])
    assert rewards == pytest.approx([2 / 9, 0, 0, 1])


def test_self_critical_training_alone_raises_the_reward(tmp_path):
    torch.manual_seed(0)
    model = small_model(TOKENIZER)
    train(model, tmp_path, max_steps=12, per_device_train_batch_size=16)

    settings = {"rl_weight": 1, "rl_num_samples": 4, "learning_rate": 5e-3, "per_device_train_batch_size": 16}
    first, *_, last, _ = train(model, tmp_path, max_steps=80, logging_steps=5, **settings)

    assert last["reward_sample"] > first["reward_sample"] + 0.15
    assert last["reward_greedy"] > first["reward_greedy"]


def test_a_users_reward_sees_the_summary_alone(tmp_path):
    source, calls = " ".join(["market"] * 20), []

    def reward(summaries, references):
        calls.append((summaries, references))
        return [0.25] * len(summaries)

    pairs = [(source, "the bridge")]
    logs = train(small_model(TOKENIZER), tmp_path, pairs, reward, max_steps=2, logging_steps=1, rl_weight=0.5)

    assert len(calls) == 4  # the baseline and the sample, at each step
    assert all(references == ["the bridge"] and source not in summaries[0] for summaries, references in calls)
    assert (logs[0]["reward_sample"], logs[0]["rl_loss"]) == (0.25, 0)


@pytest.mark.parametrize("rewards", [[], [float("nan")]])
def test_a_broken_reward_is_named(rewards):
    with pytest.raises(ValueError, match="reward function"):
        rewards_of(lambda *_: rewards, ["a"], ["a"])


def test_samples_are_scored_under_the_distribution_that_drew_them(tmp_path):
    torch.manual_seed(0)
    model, seen = small_model(TOKENIZER, dropout=0.5), []
    with torch.no_grad():
        model.output.vocabulary.bias[TOKENIZER.pad_token_id] += 3
    model.register_forward_hook(lambda _, __, inputs, output: seen.append((inputs, output)), with_kwargs=True)

    train(model, tmp_path, max_steps=1, rl_weight=0.5, learning_rate=0)

    [(inputs, output)] = seen
    assert all(module.training for module in model.modules())
    assert (inputs["samples"] == TOKENIZER.pad_token_id).any()  # no token is held back
    torch.testing.assert_close(output.sampled_log_probs, model.eval()(**inputs).sampled_log_probs)

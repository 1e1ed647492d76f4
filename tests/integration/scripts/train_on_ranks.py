"""Train IAS through every stage, and a T5 with the reward. Each rank saves what it ends with."""

import os

import torch
from corpus import encoded, meetings, small_model, tokenizer_for
from integration.t5 import tiny_t5

from ias_hf import IASTrainer, IASTrainingArguments

pairs = meetings(64)
tokenizer = tokenizer_for(pairs)
rank, results = int(os.environ["RANK"]), {}
stages = {"iterations_start_step": 1, "coverage_start_step": 2, "rl_start_step": 3, "rl_weight": 0.5}
runs = {
    "ias": (small_model, {"max_steps": 6, "gradient_accumulation_steps": 2, "gradient_checkpointing": True, **stages}),
    "t5": (tiny_t5, {"max_steps": 2, "rl_weight": 0.5}),
    # Plain, unclipped SGD, since Adam would hide a wrongly scaled gradient.
    "one step": (small_model, {"max_steps": 1, "optim": "sgd", "max_grad_norm": 0, "per_device_train_batch_size": 32}),
}
for name, (new_model, settings) in runs.items():
    torch.manual_seed(0)
    model = new_model(tokenizer)
    before = {key: weight.clone() for key, weight in model.state_dict().items()}
    # No `use_cpu` where there is no GPU, as in a user's script.
    common = {"use_cpu": torch.accelerator.is_available(), "learning_rate": 0.01, "logging_steps": 1}
    args = IASTrainingArguments(name, rl_max_new_tokens=6, **common, **settings)
    trainer = IASTrainer(model, args, train_dataset=encoded(pairs, tokenizer), processing_class=tokenizer)
    trainer.reward_function = lambda summaries, _: [len(summary) / 10 for summary in summaries]
    trainer.train()
    results[name] = {"before": before, "after": model.state_dict(), "logs": trainer.state.log_history}

results["world"] = (torch.distributed.get_world_size(), torch.distributed.get_backend(), args.world_size)
torch.save(results, f"rank-{rank}.pt")
torch.distributed.destroy_process_group()

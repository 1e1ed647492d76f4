"""Two CPU processes under each launcher."""

import socket
import sys

import pytest
import torch
from corpus import arguments, encoded, meetings, small_model, tokenizer_for
from integration.processes import SCRIPTS, TESTS, run

from ias_hf import IASTrainer

LAUNCHERS = {
    "torchrun": "torch.distributed.run --nproc_per_node 2 --master_addr 127.0.0.1 --master_port",
    # `--cpu` would start a single process. This way starts two, which choose gloo where there is no GPU.
    "accelerate": "accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port",
}


@pytest.fixture(scope="module", params=LAUNCHERS)
def ranks(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", *LAUNCHERS[request.param].split(), str(port), SCRIPTS / "train_on_ranks.py"]
    run(*command, folder=folder, PYTHONPATH=TESTS, GLOO_SOCKET_IFNAME=socket.if_indextoname(1))
    return [torch.load(folder / f"rank-{rank}.pt", weights_only=False) for rank in range(2)]


@pytest.mark.parametrize(("name", "late_weight"), [("ias", "iterative_unit.merge.weight"), ("t5", "shared.weight")])
def test_both_ranks_end_with_equal_weights(name, late_weight, ranks):
    first, second = (rank[name] for rank in ranks)
    assert [rank["world"] for rank in ranks] == [(2, "gloo", 2)] * 2
    torch.testing.assert_close(first["after"], second["after"], atol=0, rtol=0)
    assert not torch.equal(first["after"][late_weight], first["before"][late_weight])
    assert first["logs"][-2]["rl_loss"] == second["logs"][-2]["rl_loss"] != 0


def test_two_ranks_step_as_one_process_does_on_both_batches(ranks, tmp_path):
    pairs = meetings(64)
    tokenizer = tokenizer_for(pairs)
    model = small_model(tokenizer)
    model.load_state_dict(ranks[0]["one step"]["before"])
    args = arguments(tmp_path, max_steps=1, optim="sgd", max_grad_norm=0, per_device_train_batch_size=64)
    IASTrainer(model, args, train_dataset=encoded(pairs, tokenizer), processing_class=tokenizer).train()
    torch.testing.assert_close(ranks[0]["one step"]["after"], model.state_dict(), atol=1e-6, rtol=0)

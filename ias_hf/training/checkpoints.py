"""Finding where to resume a run."""

from pathlib import Path


def whole_checkpoints(folder: str | Path, max_steps: int) -> dict[int, str]:
    """The checkpoints that a run can go on from, by step.

    transformers' `get_last_checkpoint` may name a half-written one, or the final one, which gets a step too many.
    """
    folders = (state.parent for state in Path(folder).glob("checkpoint-*/trainer_state.json"))  # it is written last
    by_step = {int(each.name.removeprefix("checkpoint-")): str(each) for each in folders}
    return {step: checkpoint for step, checkpoint in by_step.items() if step < max_steps}

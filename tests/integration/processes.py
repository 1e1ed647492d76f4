"""Run the scripts beside this file, and other commands, in processes of their own."""

import os
import subprocess
from pathlib import Path

TESTS = Path(__file__).parents[1]
ROOT = TESTS.parent
SCRIPTS = TESTS / "integration" / "scripts"


def run(*command, folder, **variables):
    """The output of a command that must succeed. It works in `folder`, and keeps its Hugging Face caches there."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "PYTHONPATH"))}
    own = {"HF_HOME": folder / "hf-home", "HF_HUB_OFFLINE": 1, "OMP_NUM_THREADS": 1, **variables}
    environment = inherited | {name: str(value) for name, value in own.items()}
    finished = subprocess.run(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stdout[-2000:] + finished.stderr[-6000:]
    return finished.stdout

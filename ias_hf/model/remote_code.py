"""Copy this folder's code into a checkpoint, so that `trust_remote_code=True` loads it without `ias_hf`."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from transformers.dynamic_module_utils import get_relative_import_files

MODEL_CLASS = "IASForConditionalGeneration"
IS_REMOTE = __name__.startswith("transformers_modules.")

# Every copy's name ends so, which keeps it from overwriting a `pipeline.py` of the user's in the same folder.
_SUFFIX = "_ias"
_ENTRY = "auto" + _SUFFIX
_SIBLING_IMPORT = re.compile(r"^(\s*from \.)(\w+)(?= import)", re.MULTILINE)

CODE_SETTINGS: dict[str, Any] = {
    "auto_map": {
        "AutoConfig": f"{_ENTRY}.IASConfig",
        "AutoModel": f"{_ENTRY}.{MODEL_CLASS}",
        "AutoModelForSeq2SeqLM": f"{_ENTRY}.{MODEL_CLASS}",
    },
    "custom_pipelines": {
        "summarization": {"impl": f"{_ENTRY}.SummarizationPipeline", "pt": ["AutoModelForSeq2SeqLM"], "type": "text"}
    },
}


def travels_with_code(architectures: Sequence[str] | None) -> bool:
    """False for a user's subclass, which our code alone would load as some other model."""
    return list(architectures or ()) == [MODEL_CLASS]


def write_code(folder: str | Path) -> None:
    """Put the modules that `CODE_SETTINGS` names, and all that they import, into `folder`."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    for module in _modules():
        code = _SIBLING_IMPORT.sub(lambda found: found[1] + _copy_name(found[2]), module.read_text(encoding="utf-8"))
        Path(folder, f"{_copy_name(module.stem)}.py").write_text(code, encoding="utf-8")


def remove_code(folder: str | Path) -> None:
    """Leave a saved checkpoint as data alone, which then needs `ias_hf` to load."""
    for module in _modules():
        Path(folder, f"{_copy_name(module.stem)}.py").unlink(missing_ok=True)
    config_file = Path(folder, "config.json")
    settings = json.loads(config_file.read_text(encoding="utf-8"))
    kept = {name: value for name, value in settings.items() if name not in CODE_SETTINGS}
    config_file.write_text(json.dumps(kept, indent=2) + "\n", encoding="utf-8")


def _modules() -> set[Path]:
    entry = Path(__file__).with_name(f"{_ENTRY}.py" if IS_REMOTE else "auto.py")
    return {entry, *map(Path, get_relative_import_files(entry))}


def _copy_name(module: str) -> str:
    return module.removesuffix(_SUFFIX) + _SUFFIX

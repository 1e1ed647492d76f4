"""Copy the model's code into a checkpoint, so that `trust_remote_code=True` loads it without `ias_hf`.

Remote code must be one flat folder, so `model/encoder.py` is saved as `model_encoder_ias.py` and the imports are
rewritten to match. Code that travels imports names from modules (`from ..model.encoder import Encoder`), never from
a package, and needs no library beyond those of torch and transformers.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

MODEL_CLASS = "IASForConditionalGeneration"
IS_REMOTE = __name__.startswith("transformers_modules.")

# Every copy's name ends so, which keeps it from overwriting a `pipeline.py` of the user's in the same folder.
_SUFFIX = "_ias"
_ENTRY = "auto" + _SUFFIX
_RELATIVE_IMPORT = re.compile(r"^(?P<start> *from )(?P<dots>\.+)(?P<module>[\w.]+)(?= import)", re.MULTILINE)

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
    here = Path(__file__)
    entry = here.with_name(f"{_ENTRY}.py") if IS_REMOTE else here.parents[1] / "auto.py"
    for name, code in _flattened(entry).items():
        Path(folder, f"{name}.py").write_text(code, encoding="utf-8")


def remove_code(folder: str | Path) -> None:
    """Leave a saved checkpoint as data alone, which then needs `ias_hf` to load."""
    entry = Path(folder, f"{_ENTRY}.py")
    for name in _flattened(entry) if entry.exists() else ():
        Path(folder, f"{name}.py").unlink()
    config_file = Path(folder, "config.json")
    settings = json.loads(config_file.read_text(encoding="utf-8"))
    kept = {name: value for name, value in settings.items() if name not in CODE_SETTINGS}
    config_file.write_text(json.dumps(kept, indent=2) + "\n", encoding="utf-8")


def _flattened(entry: Path) -> dict[str, str]:
    """The code of `entry` and of all that it imports relatively, by each module's name in a flat folder."""
    copies: dict[str, str] = {}

    def copy(module: Path) -> str:
        name = "_".join(module.relative_to(entry.parent).with_suffix("").parts).removesuffix(_SUFFIX) + _SUFFIX

        def flat_import(found: re.Match[str]) -> str:
            imported = module.parents[len(found["dots"]) - 1] / f"{found['module'].replace('.', '/')}.py"
            return f"{found['start']}.{copy(imported)}"

        if name not in copies:
            copies[name] = ""  # so that an import cycle ends
            copies[name] = _RELATIVE_IMPORT.sub(flat_import, module.read_text(encoding="utf-8"))
        return name

    copy(entry)
    return copies

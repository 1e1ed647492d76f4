"""Every use of a private name of torch or transformers, with what happens when it is missing."""

import torch


def cpu_lstm_runs_in(dtype: torch.dtype) -> bool:
    """Whether oneDNN has an LSTM in this reduced precision for this processor. Without the check, assume not."""
    name = {torch.bfloat16: "bf16", torch.float16: "fp16"}.get(dtype)
    check = getattr(torch.ops.mkldnn, f"_is_mkldnn_{name}_supported", None)
    return check is not None and check()

"""Summarize a large batch on a CPU as several small ones, each on a core of its own.

A search step is dozens of small operations. Threads that split each of them mostly wait for one another; threads that
each take whole sources never do, and a small batch's memory stays in the cache.
"""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

_TOKENS_PER_PART = 13_000
_LEAST_SOURCES_PER_WORKER = 4
# Workers take turns at Python's interpreter lock, so more would only queue for it.
_MOST_WORKERS = 4
_CHANGING_THREADS = threading.Lock()


def run_on_cores(
    summarize: Callable[[Tensor, Tensor | None], Tensor], input_ids: Tensor, mask: Tensor | None, pad_token: int
) -> Tensor:
    """`summarize(input_ids, mask)`, which must treat each source by itself and draw no random numbers."""
    threads = torch.get_num_threads()
    has_one_shape = input_ids.dim() == 2 and (mask is None or mask.shape == input_ids.shape)
    if not input_ids.is_cpu or not has_one_shape or torch.is_autocast_enabled("cpu"):  # autocast is per thread
        return summarize(input_ids, mask)
    workers = max(1, min(threads, _MOST_WORKERS, len(input_ids) // _LEAST_SOURCES_PER_WORKER))
    count = min(len(input_ids), workers * max(1, round(input_ids.numel() / (workers * _TOKENS_PER_PART))))
    if count <= 1:
        return summarize(input_ids, mask)

    masks = mask.tensor_split(count) if mask is not None else [None] * count
    parts = list(zip(*map(_without_spare_padding, input_ids.tensor_split(count), masks), strict=True))
    if workers == 1:
        results = list(map(summarize, *parts))
    else:
        with ThreadPoolExecutor(workers, initializer=_use_threads, initargs=(threads // workers, threads)) as pool:
            results = list(pool.map(torch.inference_mode()(summarize), *parts))
    return pad_sequence([row for result in results for row in result], batch_first=True, padding_value=pad_token)


def _without_spare_padding(ids: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor | None]:
    if mask is None:
        return ids, None
    used = mask.any(dim=0)
    return ids[:, used], mask[:, used]


def _use_threads(count: int, default: int) -> None:
    """Set this thread's share. torch also makes it the default for threads yet to start, so another puts that back."""
    with _CHANGING_THREADS:
        torch.get_num_threads()  # a thread's first call would otherwise undo the next line
        torch.set_num_threads(count)
        restorer = threading.Thread(target=torch.set_num_threads, args=(default,))
        restorer.start()
        restorer.join()

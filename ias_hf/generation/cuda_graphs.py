"""Replay a search step as a CUDA graph. Launching its many small kernels one by one takes longer than running them."""

import threading
from collections.abc import Callable

import torch
from torch import Tensor

Tensors = tuple[Tensor | None, ...]

# For each device, the stream that captures and the latest graph, whose memory pool the next one takes over.
_streams: dict[torch.device, torch.cuda.Stream] = {}
_latest_graphs: dict[torch.device, torch.cuda.CUDAGraph] = {}


def can_replay(like: Tensor) -> bool:
    """Capturing changes state that a process's threads share, so only the main one does it."""
    return like.is_cuda and threading.current_thread() is threading.main_thread()


class Replay:
    """Runs a step that never waits for the device. The second call with the same shapes captures it."""

    def __init__(self) -> None:
        self._shape: torch.Size | None = None
        self._graph: torch.cuda.CUDAGraph | None = None
        self._inputs: Tensors = ()
        self._outputs: Tensors = ()

    def __call__(self, step: Callable[..., Tensors], first: Tensor, *rest: Tensor | None) -> Tensors:
        """`step(first, *rest)`, where the first argument's shape decides all the others."""
        if first.shape != self._shape:
            self._shape, self._graph = first.shape, None
            return step(first, *rest)
        with torch.cuda.device(first.device):
            if self._graph is None:
                self._graph = self._capture(step, (first, *rest), first.device)
            for fixed, given in zip(self._inputs, (first, *rest), strict=True):
                if fixed is not None and given is not None:
                    fixed.copy_(given)
            self._graph.replay()
        return _cloned(self._outputs)

    def _capture(self, step: Callable[..., Tensors], inputs: Tensors, device: torch.device) -> torch.cuda.CUDAGraph:
        if device not in _streams:
            _streams[device] = torch.cuda.Stream(device)
        graph, latest = torch.cuda.CUDAGraph(), _latest_graphs.get(device)
        # Outside inference mode, since the random generator keeps the tensors that its first capture makes.
        with torch.inference_mode(False), torch.no_grad():
            self._inputs = _cloned(inputs)
            with torch.cuda.stream(_streams[device]):
                graph.capture_begin(latest.pool() if latest else None, capture_error_mode="thread_local")
                try:
                    self._outputs = step(*self._inputs)
                finally:
                    graph.capture_end()
        _latest_graphs[device] = graph
        return graph


def _cloned(tensors: Tensors) -> Tensors:
    return tuple(None if tensor is None else tensor.clone() for tensor in tensors)

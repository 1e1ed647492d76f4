"""Decoding: the `generate` mixin, the searches, reranking, and their use of CPU cores and CUDA graphs."""

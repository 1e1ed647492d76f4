"""The `summarization` pipeline: batching, tokenizing, long texts and finishing."""

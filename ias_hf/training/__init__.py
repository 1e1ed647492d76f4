"""Training: the trainer, its arguments and rewards, and the tokenizer."""

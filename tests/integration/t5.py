"""Someone else's encoder-decoder model, at a tiny size."""

from transformers import T5Config, T5ForConditionalGeneration


def tiny_t5(tokenizer, dropout_rate=0.0):
    sizes = {"vocab_size": len(tokenizer), "d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2}
    return T5ForConditionalGeneration(T5Config(**sizes, dropout_rate=dropout_rate, decoder_start_token_id=0))

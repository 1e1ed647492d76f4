import logging

import pytest
import torch
from corpus import arguments, encoded, meetings, small_model, tokenizer_for
from transformers import AutoModel, AutoTokenizer

from ias_hf import DEFAULT_MODEL, IASTrainer

# The test models are tiny, and a second thread only gets in their way.
torch.set_num_threads(1)


@pytest.fixture
def transformers_log():
    """The messages that transformers logs, which do not reach `caplog`."""
    messages = []
    handler = logging.Handler()
    handler.emit = lambda record: messages.append(record.getMessage())
    logging.getLogger("transformers").addHandler(handler)
    yield messages
    logging.getLogger("transformers").removeHandler(handler)


@pytest.fixture(scope="session")
def trained_folder(tmp_path_factory):
    """A checkpoint of a small model that has learned the task in `corpus.py`."""
    folder, pairs = tmp_path_factory.mktemp("trained"), meetings(2000)
    tokenizer = tokenizer_for(pairs)
    torch.manual_seed(0)
    args = arguments(folder, max_steps=250, per_device_train_batch_size=32)
    trainer = IASTrainer(
        small_model(tokenizer), args, train_dataset=encoded(pairs, tokenizer), processing_class=tokenizer
    )
    trainer.train()
    trainer.save_model()
    return str(folder)


@pytest.fixture(scope="session")
def sentence_folder(tmp_path_factory):
    """The bundled checkpoint as a user would save it, with one beam for sentences and no rule for short texts."""
    folder = tmp_path_factory.mktemp("sentences")
    model = AutoModel.from_pretrained(DEFAULT_MODEL, short_text_words=0)
    model.config.rewrite_settings["num_beams"] = 4
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(DEFAULT_MODEL).save_pretrained(folder)
    return str(folder)

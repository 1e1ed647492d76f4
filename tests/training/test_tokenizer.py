import pytest
from corpus import meetings, tokenizer_for
from hypothesis import example, given, settings
from hypothesis import strategies as st
from transformers import AutoTokenizer

from ias_hf import train_tokenizer


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizer")
    tokenizer_for(meetings(300)).save_pretrained(folder)
    return AutoTokenizer.from_pretrained(folder)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text() | st.text(" \n\r\ta.'’"))
@example("NASA paid $3.5m (approx).")
@example("привет мир 今天 天气 很好")
@example("a literal </s> or <pad> , isn 't special")
def test_any_text_decodes_back_exactly(tokenizer, text):
    ids = tokenizer(text)["input_ids"]
    assert tokenizer.decode(ids, skip_special_tokens=True) == text
    assert [token for token in ids if token in tokenizer.all_special_ids] == [tokenizer.eos_token_id]


@pytest.mark.parametrize("before", ["x ", "x\n", "x\n\n", "x\r\n", "x  "])
def test_a_word_has_the_same_pieces_wherever_it_stands(tokenizer, before):
    pieces = tokenizer("market")["input_ids"]
    assert tokenizer(f"{before}market")["input_ids"][-len(pieces) :] == pieces


def test_common_tokens_get_low_ids():
    tokenizer = train_tokenizer(iter(["zebra"] * 50 + ["yak"] * 20), vocab_size=300, min_texts=1)
    assert tokenizer("zebra yak")["input_ids"] == [2, 3, tokenizer.eos_token_id]


def test_a_long_number_never_becomes_one_token():
    assert len(train_tokenizer(["5550123456"] * 50, vocab_size=300, min_texts=1).tokenize("5550123456")) == 3


@pytest.mark.parametrize(("texts_with_name", "is_token"), [(2, False), (9, False), (10, True)])
def test_a_token_needs_ten_different_texts_however_often_they_repeat_it(texts_with_name, is_token):
    named = [f"Ticket {row}: " + "ask Zwybuq " * 30 for row in range(texts_with_name)]
    tokenizer = train_tokenizer(named * 20 + [f"Ticket {row}: printer" for row in range(50)], vocab_size=1000)
    assert len(tokenizer.tokenize("printer")) == 1
    assert len(tokenizer.tokenize("Zwybuq")) == (1 if is_token else len(" Zwybuq"))
    assert any("wy" in token for token in tokenizer.get_vocab()) == is_token


@pytest.mark.parametrize(
    ("texts", "size", "error"), [("abc", 300, TypeError), ([], 300, ValueError), (["a"], 99, ValueError)]
)
def test_bad_input_is_refused(texts, size, error):
    with pytest.raises(error, match="texts|vocab_size"):
        train_tokenizer(texts, vocab_size=size)

"""The rules for copying, tried on models with random weights, which would break every rule that they could."""

import re
from functools import cache

import pytest
import torch
from tiny import tiny_model
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoTokenizer, GenerationConfig, PreTrainedTokenizerFast, pipeline

import ias_hf
from ias_hf import train_tokenizer
from ias_hf.generation.copying import OneSentence, WholeWords
from ias_hf.generation.spelling import END, FULL_STOP, spelling_of
from ias_hf.text.clauses import find_cuts

SOURCES = [
    "Zoë Přibyl paid $7,000,000 for server 172.16.0.1 on ticket REQ0000000917.",
    'Write to help@kestrel.example or see https://kestrel.example/a/b.html?x=1 "today" (Ångström).',
    "DREADFUL",
    "It fell 8.25% to -3.5, and Okonkwo-Lee didn't care 🦄.",
]
PROSE = ["The cat sat on the mat, and it paid for the fish. We don't care to see or write (today)."] * 9 + SOURCES * 2
STOCK = {"return_dict_in_generate": True}
SEARCHES = [{}, {"num_beams": 3, "num_return_sequences": 3}, {"do_sample": True, "num_return_sequences": 8}]


@cache
def tokenizer_of(kind):
    if kind == "bundled":
        return AutoTokenizer.from_pretrained(ias_hf.DEFAULT_MODEL)
    if kind == "bytes":
        return train_tokenizer(PROSE[:9] + SOURCES[:1], vocab_size=310)
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Metaspace(), pre_tokenizers.Punctuation()])
    backend.decoder = decoders.Metaspace()
    backend.train_from_iterator(PROSE, trainers.BpeTrainer(vocab_size=110, special_tokens=["<pad>", "</s>"]))
    return PreTrainedTokenizerFast(tokenizer_object=backend, pad_token="<pad>", eos_token="</s>")


def copier(kind="bytes", preset="ias-small", **overrides):
    tokenizer = tokenizer_of(kind)
    model = tiny_model(preset, vocab_size=len(tokenizer), **overrides)
    model.set_tokenizer(tokenizer)
    return model, tokenizer


def written(model, tokenizer, texts, **settings):
    output = model.generate(**tokenizer(texts, padding=True, return_tensors="pt"), **settings)
    return tokenizer.batch_decode(getattr(output, "sequences", output), skip_special_tokens=True)


def bare_words(text):
    """Lower-case words, numbers and addresses, without the punctuation around them."""
    parts = re.split(r"""[\s"()🦄]|,(?!\d)|[-.:/@=?']{2,}(?<!://)|'t\b""", text.lower())
    return [word for part in parts for word in re.findall(r"[-$]?\w(?:.*[\w%])?", part)]


@pytest.mark.parametrize("loop", [{}, STOCK])
@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("kind", ["bytes", "metaspace"])
def test_what_is_copied_is_whole_and_no_summary_is_blank(kind, search, loop):
    model, tokenizer = copier(kind)
    with torch.no_grad():
        model.output.switch.bias -= 30  # so that every token is copied
        model.output.switch.weight *= 0
    summaries = written(model, tokenizer, SOURCES, max_new_tokens=40, no_repeat_ngram_size=3, **search, **loop)

    for at, summary in enumerate(summaries):
        source = SOURCES[at * len(SOURCES) // len(summaries)]
        assert bare_words(summary)
        assert set(bare_words(summary)) <= set(bare_words(source)), summary
        assert "\ufffd" not in summary


def test_without_a_tokenizer_the_same_model_breaks_words():
    model, tokenizer = copier()
    model.text_tokenizer = None
    [summary] = written(model, tokenizer, SOURCES[:1], min_new_tokens=12, max_new_tokens=12)
    assert not set(bare_words(summary)) <= set(bare_words(SOURCES[0]))


def test_a_generated_name_is_one_token_and_a_number_is_never_generated():
    model, tokenizer = copier("bundled", "ias")
    with torch.no_grad():
        model.output.switch.bias += 30
    summaries = written(model, tokenizer, ["Oh"], do_sample=True, top_k=0, num_return_sequences=32, max_new_tokens=10)
    assert not re.search(r"\d", "".join(summaries))
    capitalized = set(re.findall(r"\w*[A-Z]\w*", " ".join(summaries))) - {"Oh"}
    assert capitalized
    assert capitalized <= {token[1:] for token in tokenizer.get_vocab() if token[0] == "Ġ"}


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("settings", [{}, {"num_beams": 3, "no_repeat_ngram_size": 2, "min_new_tokens": 9}])
@pytest.mark.parametrize("preset", ["ias", "ias-small"])
def test_our_search_and_the_stock_loop_write_the_same_in_any_batch(preset, settings, compress):
    model, tokenizer = copier(preset=preset, compress_sentences=compress)
    texts, config = [" ".join(PROSE[8:]), PROSE[0] + " But we sat."], GenerationConfig(max_new_tokens=24, **settings)
    ours = written(model, tokenizer, texts, generation_config=config)
    assert ours[1:] == written(model, tokenizer, texts[1:], generation_config=config)
    config.return_dict_in_generate = True
    assert ours == written(model, tokenizer, texts, generation_config=config)


@pytest.mark.parametrize("loop", [{}, STOCK])
@pytest.mark.parametrize("name", ["num_beams", "num_return_sequences"])
def test_more_than_64_sequences_are_refused(name, loop):
    model, tokenizer = copier()
    with pytest.raises(ValueError, match=f"{name} can be at most 64"):
        written(model, tokenizer, SOURCES, do_sample=True, **{name: 65}, **loop)


@pytest.fixture(scope="module")
def rewriter():
    summarizer = pipeline("summarization", model=ias_hf.DEFAULT_MODEL, device="cpu")
    summarizer.model.config.compress_sentences = True
    return summarizer


def rule_for(rewriter, kind, source, *settings):
    spelling = spelling_of(rewriter.model.text_tokenizer, rewriter.model.config.vocab_size)
    return kind(spelling, rewriter.tokenizer(source)["input_ids"], frozenset([0]), *settings), spelling


def accepts(rewriter, kind, source, summary, *settings):
    """Whether the rule lets a model write `summary`, token by token, and then end."""
    rule, spelling = rule_for(rewriter, kind, source, *settings)
    state, own = rule.start, rewriter.tokenizer(source)["input_ids"]
    for token in rewriter.tokenizer(summary, add_special_tokens=False)["input_ids"]:
        positions = [at for at in range(len(rule.tokens)) if state.copyable >> at & 1]
        copies = [rule.tokens[at] for at in positions] + [rule.capitals[at] for at in positions if state.capitalizes]
        may_generate = token not in own or spelling.kinds[token] & FULL_STOP
        if token not in copies and not (may_generate and spelling.kinds[token] & state.kinds):
            return False
        state = rule.after(state, token)
    return bool(state.kinds & END)


@pytest.mark.parametrize(
    ("summary", "is_allowed"),
    [
        ("Przybylski's invoice", True),
        ("Unappetizing Marzipan", True),
        ("$41,000,000 for 3 boxes.", True),
        ("utterly scrumptious", True),
        ("$41,000", False),
        ("41,000,000", False),
        ("3%", False),
        ("4 boxes", False),
        ("Przy", False),
        ("Przybyl", False),
        ("Wojciechowski", False),
        (".", False),
        ("", False),
    ],
)
def test_a_word_may_change_its_case_but_not_its_letters_or_digits(rewriter, summary, is_allowed):
    source = "The unappetizing marzipan (Przybylski) cost $41,000,000 for 3 boxes."
    assert accepts(rewriter, WholeWords, source, summary, 3, 50) == is_allowed


@pytest.mark.parametrize(
    ("summary", "is_allowed"),
    [
        ("The first crane fell. The second crane rose in May.", True),
        ("On Friday, the first crane, a red one, fell after a storm.", True),
        ("The first crane rose in May.", False),
        ("The first crane fell. The first crane fell.", False),
        ("The second crane rose", False),
        ("The driver was drunk.", False),
        ("The second crane rose in May. It was taller.", True),
        ("The first crane fell. It was taller.", False),
    ],
)
def test_a_sentence_is_shortened_but_never_joined_to_another(rewriter, summary, is_allowed):
    source = (
        "On Friday, the first crane, a red one, fell after a storm. The second crane rose in May. It was taller. "
        "The driver was drunk, according to a rival."
    )
    assert accepts(rewriter, OneSentence, source, summary, None) == is_allowed


def test_a_pair_is_never_parted_but_a_second_clause_may_go():
    assert find_cuts("She chairs Physics and Astronomy and was elected twice.").stops == [32]
    assert find_cuts("It is not only cheap, but also good.").stops == []


def test_nothing_is_cut_inside_a_quotation_or_a_bracket_or_after_a_denial():
    assert find_cuts('She wrote "Go, and stay away" (twice, and badly).').stops == []
    assert find_cuts("It is not true, as rivals hint, the firm is broke.").starts == [0]


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("num_beams", [1, 4])
def test_the_ban_on_repeats_alters_no_amount(rewriter, monkeypatch, num_beams, compress):
    monkeypatch.setattr(rewriter.model.config, "compress_sentences", compress)
    text = "The harbour fund will grow to $9,000,000,000 this spring. Dredging alone will cost $9,000,000,500 a year."
    [summary] = written(
        rewriter.model, rewriter.tokenizer, [text], rewrite=True, num_beams=num_beams, min_new_tokens=30
    )
    assert summary.startswith(text)


def test_a_repeated_sentence_is_written_once(rewriter):
    sentence = "The mountain road to Tarn Hollow is closed tonight because of ice."
    assert written(rewriter.model, rewriter.tokenizer, [" ".join([sentence] * 6)], rewrite=True) == [sentence]


@pytest.mark.parametrize("loop", [{}, STOCK])
def test_a_limit_cuts_at_a_word(rewriter, loop):
    text = "Wojciech Przybylski paid $41,000,000 for Llanfairpwll station."
    cuts = {
        written(rewriter.model, rewriter.tokenizer, [text], rewrite=True, max_new_tokens=limit, **loop)[0]
        for limit in range(4, 18, 2)
    }
    assert len(cuts) > 2
    assert all(text.startswith(f"{cut} ") for cut in cuts)

from collections import Counter

import pytest
import torch
from tiny import END, PAD, batch_of, padded, random_rows, tiny_model, unpadded

from ias_hf.generation.mbr import choose_beams
from ias_hf.generation.search import decode_drafts

SOURCES = random_rows([9, 2, 17, 5, 30, 11, 4])
BATCH = batch_of(SOURCES)


def overlap(summary, draft):
    total = 0
    for size in (1, 2):
        ours, theirs = (Counter(zip(*(row[at:-1] for at in range(size)), strict=False)) for row in (summary, draft))
        total += 2 * (ours & theirs).total() / max(1, ours.total() + theirs.total())
    return total


def test_summaries_are_ranked_by_their_overlap_with_the_drafts_and_their_probability():
    summaries = random_rows([12, 1, 7, 9, 5, 14, 2, 8], seed=1, vocab_size=6)
    drafts = random_rows([9, 13, 1, 6, 10, 4], seed=2, vocab_size=6)

    def with_start(rows):
        return padded([[PAD, *row] for row in rows])

    log_probs = -torch.arange(8) % 3 / 7
    ranked = choose_beams(with_start(summaries), log_probs, with_start(drafts).view(2, 3, -1), [END], count=4).tolist()

    scores = [sum(overlap(row, draft) for draft in drafts[at // 4 * 3 :][:3]) for at, row in enumerate(summaries)]
    assert ranked == sorted(range(8), key=lambda at: (at // 4, -scores[at] / 3 - log_probs[at]))


def test_drafts_reorder_the_finished_beams_and_one_pass_has_none():
    def beams(count, **options):
        model = tiny_model("ias-small", num_sampled_drafts=count)
        return unpadded(model.generate(**BATCH, num_beams=4, num_return_sequences=4, max_new_tokens=9, **options))

    plain, reordered = beams(0), beams(3)
    assert plain != reordered
    assert all(sorted(plain[at : at + 4]) == sorted(reordered[at : at + 4]) for at in range(0, len(plain), 4))
    assert beams(0, num_iterations=1) == beams(3, num_iterations=1)


@pytest.mark.parametrize("preset", ["ias", "ias-small"])
def test_sampled_drafts_depend_on_neither_the_batch_nor_the_random_generator(preset):
    model = tiny_model(preset, num_sampled_drafts=3)
    generator_state = torch.get_rng_state()
    together = model.encode(**BATCH, for_beams=True)[0].sampled_drafts
    assert torch.equal(torch.get_rng_state(), generator_state)
    for source, drafts in zip(SOURCES, together, strict=True):
        assert unpadded(model.encode(**batch_of([source]), for_beams=True)[0].sampled_drafts[0]) == unpadded(drafts)


def test_sampled_drafts_follow_the_models_distribution():
    model, draws, batch = tiny_model("ias-small"), 320, batch_of(SOURCES[:1])
    memory = model.encode(**batch)[0]
    first_tokens = decode_drafts(model.decoder_modules, memory, model.search_config(1), draws)[1][0, :, 1]

    probs = model(encoder_outputs=memory, decoder_input_ids=padded([[PAD]])).logits[0, 0].exp()
    expected = draws * probs.index_fill(0, torch.tensor(PAD), 0) / (1 - probs[PAD])
    assert ((first_tokens.bincount(minlength=41) - expected).abs() <= 4 * expected.sqrt() + 1).all()


def test_a_draft_cut_by_its_limit_does_not_favour_a_summary_that_stops_there():
    summaries, draft = padded([[PAD, 5, 6, 7, 8, END], [PAD, 5, 6, 7, END]]), padded([[PAD, 5, 6, 7]])
    assert choose_beams(summaries, torch.zeros(2), draft[None], [END], count=1).tolist() == [0]


def test_a_length_penalty_outranks_the_drafts():
    settings = {"num_beams": 4, "num_return_sequences": 4, "max_new_tokens": 9, "length_penalty": 0.5}
    with_drafts, without = (tiny_model("ias-small", num_sampled_drafts=n).generate(**BATCH, **settings) for n in (3, 0))
    assert torch.equal(with_drafts, without)

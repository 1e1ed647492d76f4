import pytest

from ias_hf.evaluation import format_report, score_systems

TEXTS = [f"One two three {row}. Four five six. Seven eight. Nine ten." for row in range(20)]
TITLES = ["Four five six"] * 20


def test_titles_are_set_beside_a_lead_of_their_length():
    report = score_systems({"ours": TITLES}, TEXTS, TITLES)
    lead = report["systems"]["lead (reference length)"]
    assert list(report["systems"]) == ["ours", "lead (reference length)"]
    assert (lead["words"], lead["rouge1"]["mean"], lead["copy_rate"]) == (3, 0, 1)


def test_references_of_several_sentences_add_lead_3():
    report = score_systems({"ours": TITLES}, TEXTS, ["Four five six. Seven eight."] * 20)
    assert report["systems"]["lead (3 sentences)"]["rouge1"]["mean"] == pytest.approx(2 * 5 / (9 + 5))


def test_the_text_says_which_system_wins():
    half = ["Four five zz zz zz"] * 20  # precision 2/5 and recall 2/3
    text = format_report(score_systems({"ours": half, "best": TITLES, "same": half}, TEXTS, TITLES))
    lines = [" ".join(line.split()) for line in text.splitlines() if line.startswith("ROUGE-1")]
    assert lines == [
        "ROUGE-1 50.00 [50.00, 50.00] 100.00 [100.00, 100.00] 50.00 [50.00, 50.00] 0.00 [0.00, 0.00]",
        "ROUGE-1 -50.00 [-50.00, -50.00] worse (p = 0.002)",
        "ROUGE-1 +0.00 [+0.00, +0.00] no clear difference (p = 1.000)",
        "ROUGE-1 +50.00 [+50.00, +50.00] better (p = 0.002)",
    ]


def test_a_few_pairs_get_no_verdict():
    text = format_report(score_systems({"ours": TITLES[:3]}, TEXTS[:3], TITLES[:3]))
    assert "too few pairs" in text
    assert "better" not in text

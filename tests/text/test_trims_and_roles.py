import pytest

from ias_hf.text.document import Role, read_sentences

BEFORE, AFTER = "The ferry left the harbour an hour late.", "The next one sails at noon."


def in_context(sentence, gap=" "):
    """What is read between two plain sentences."""
    return read_sentences(gap.join([BEFORE, sentence, AFTER]))[1:-1]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Oslo, Norway (CNN) -- Snow fell all day.", "Snow fell all day."),
        ("LONDON (Reuters) - Snow fell all day.", "Snow fell all day."),
        ("(CNN)Snow fell all day.", "Snow fell all day."),
        ("But no one was hurt.", "No one was hurt."),
        ("However, iPhone sales fell sharply.", "iPhone sales fell sharply."),
        ("Oslo (CNN)Six ferries stayed in port.", "Six ferries stayed in port."),
        ("Ann Moor (pictured above) met Bo (left).", "Ann Moor met Bo."),
        ("Scroll down for video Snow fell all day.", "Snow fell all day."),
        ("Snow fell,[2] and roads closed.[4][citation needed]", "Snow fell, and roads closed."),
    ],
)
def test_a_trim_cuts_only_what_carries_no_meaning(written, shown):
    assert [sentence.text for sentence in in_context(written)] == [shown]
    assert [sentence.text for sentence in read_sentences(written)] == [written]


@pytest.mark.parametrize(
    "sentence",
    [
        "But for the fog, Bo would have won.",
        "However hard Bo tried, the door held.",
        "Aspirin (ASA) -- Bayer's drug -- is old.",
        "Bo (left the firm) is gone.",
        "The scan shows a tumour in the kidney (left).",
        "The code reads values[2] and stops.",
        "Advanced Placement (AP) - Students must register.",
        "Ann (pictured with Bo Lam) is gone.",
        "The code reads a[0], b[1] and f(x)[2].",
        "The case [2024] is shown in [3].",
    ],
)
def test_what_only_looks_like_a_trim_stays(sentence):
    assert read_sentences(f"Snow fell.[1] {sentence}")[1].text == sentence


ROLES = {
    Role.PROSE: [
        "Workers say that they will strike.",
        "After his arrest, Lee denied the charge.",
        "A driver lost her licence on Monday.",
        "In this paper we measure the leak.",
        "Fruit such as pears stayed above 40 pence.",
        "This paper describes a ferry.",
        "This week the fog lifted.",
        "We left at once.",
        "It is hard to say why.",
        "It was announced that fares will rise.",
        '"Fares will rise," Bo Lam said.',
        "The players' bus and the '90s tram are Bo's.",
        'The screen is 24" wide.',
        "By noon the fog had lifted.",
        "Table 2 shows the fares.",
        "iPhone sales fell.",
    ],
    Role.DEPENDENT: [
        "The court did not stop them.",
        "Remarkably, 11 of those were title fights.",
        "Second, the port is closed.",
        "From 1994 until 1996, she led the party.",
        "Taken together, these results point to a leak.",
        "Every change follows the scheme outlined above.",
        "The second is far cheaper to run.",
        "She was seasick.",
        "But he stayed on deck.",
        "This means delays.",
        "It carries 300 people.",
        "The latter is cheaper.",
        "In 2012, he bought the line.",
        '"Fares will rise," she said.',
        '"Fares will rise."',
    ],
    Role.FRAGMENT: ["The fares are these:", "The ship (built in Oslo is old.", 'Bo said "fares will rise.'],
    Role.BOILERPLATE: [
        "Figure 3: Sailings by month. Winter is in blue.",
        "Photo: Bo Lam",
        "By Ann Moor and Bo Lam",
        "CNN's Ann Moor contributed to this report.",
        "Moor, A. (2019). Ferries of the north. Tern Press.",
        "| Oslo | Bergen | Tromsø |",
        "> A quoted reply. It goes on.",
        "def sail(ship):",
        "We use cookies to improve this site.",
        "12.5 13.1 (14.0) 15%",
    ],
    Role.HEADING: ["# Fares rise. Again.", "Fares and times"],
}


@pytest.mark.parametrize(("role", "paragraph"), [(role, each) for role in ROLES for each in ROLES[role]])
def test_a_sentence_gets_its_role(role, paragraph):
    assert {sentence.role for sentence in in_context(paragraph, "\n\n")} == {role}


@pytest.mark.parametrize("marks", ['""', "''", "“”", "‘’"])
def test_sentences_inside_a_longer_quotation_are_fragments(marks):
    quoted = f"Bo said: {marks[0]}Fog is rare. The sailors' union agrees. Fares will rise.{marks[1]}"
    roles = [sentence.role for sentence in read_sentences(f"{BEFORE} {quoted} {AFTER}")]
    assert roles == [Role.PROSE, *[Role.FRAGMENT] * 3, Role.PROSE]


def test_a_stray_quote_mark_spoils_only_its_own_sentence():
    text = f'A "stray mark opens. {BEFORE} Bo called it "fine" today. {AFTER}'
    assert [sentence.role for sentence in read_sentences(text)] == [Role.FRAGMENT, *[Role.PROSE] * 3]


def test_an_unfinished_sentence_is_a_fragment_only_among_finished_ones():
    assert read_sentences(f"{BEFORE} The next one sails at")[-1].role is Role.FRAGMENT
    for text in ("- Buy milk\n- Go home", "Ann: late again\nBo: how late", "AWFUL"):
        assert {sentence.role for sentence in read_sentences(text)} == {Role.PROSE}


def test_what_follows_a_references_heading_is_boilerplate_until_the_next_section():
    text = f"{BEFORE} {AFTER}\n\n# References\n\nFerries of the north. Oslo, 2019.\n\n# Annex\n\nFares rose in 2019."
    roles = [sentence.role for sentence in read_sentences(text)][2:]
    assert roles == [Role.HEADING, Role.BOILERPLATE, Role.BOILERPLATE, Role.HEADING, Role.PROSE]

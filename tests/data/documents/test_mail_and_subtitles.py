from email.message import EmailMessage

import pytest

from ias_hf.data import InputError, read_text

WRAPPED = """The harbour bridge will close for six weeks from the first of
March, so the café on the north pier will open at six in the
morning.

- Ferries are free.
"""
EXPECTED = [
    "# Café hours",
    "The harbour bridge will close for six weeks from the first of March, so the café on the north pier will open at "
    "six in the morning.",
    "- Ferries are free.",
]
HEADERS = "From: Office <office@example.com>\nSent: Monday, 2 March\nTo: staff@example.com\nSubject: Café hours\n\n"


def message(body, subject="Re: Café hours", **options):
    message = EmailMessage()
    message["From"], message["Subject"] = "office@example.com", subject
    message.set_content(body, **options)
    return message


@pytest.fixture
def blocks(save):
    return lambda message: read_text(save("mail.eml", bytes(message))).split("\n\n")


@pytest.mark.parametrize("options", [{"cte": "base64"}, {"cte": "quoted-printable", "charset": "iso-8859-1"}, {}])
def test_a_message_gives_its_subject_and_unwrapped_body_without_attachments(blocks, options):
    mail = message(WRAPPED, **options)
    mail.add_attachment("The attachment is not read.", filename="notes.txt")
    assert blocks(mail) == EXPECTED


@pytest.mark.parametrize(
    "ending",
    [
        "--  \nThe office is open from nine to five.",
        "Best regards,\nThe Office\n+1 555 0100\n\nIf you are not the intended recipient, delete this message.",
        "Sent from my phone",
        "On Mon, 2 Mar 2026 at 09:00, Staff <\nstaff@example.com> wrote:\n\n> When does the café open?",
        "Am 02.03.2026 schrieb staff@example.com:\n> Wann öffnet das Café?",
        f"-----Original Message-----\n{HEADERS}When does the café open?",
    ],
    ids=["signature", "closing", "phone", "quotation", "German quotation", "Outlook"],
)
def test_signatures_and_earlier_messages_are_left_out(blocks, ending):
    assert blocks(message(f"{WRAPPED}\n{ending}\n")) == EXPECTED


def test_text_after_thanks_and_between_quotations_is_kept(blocks):
    body = "Hello,\n\nThanks!\n\n> When?\n\nIt opens at six.\n\n> Where?\n\nIt is on the pier.\n"
    assert blocks(message(body))[1:] == ["Hello,", "Thanks!", "It opens at six.", "It is on the pier."]


def test_a_forwarded_message_is_read_after_the_note_on_it(blocks):
    body = f"Please read this.\n\n---------- Forwarded message ---------\n{HEADERS}{WRAPPED}"
    assert blocks(message(body, "Fwd: Café hours")) == [EXPECTED[0], "Please read this.", *EXPECTED[1:]]


def test_a_message_in_html_alone_is_read(blocks):
    body = f"""<style>p {{ color: red }}</style><div>{EXPECTED[1]}</div><ul><li>Ferries are free.</li></ul>
    <div>On Monday staff@example.com wrote:</div><blockquote type="cite">When does it open?</blockquote>"""
    assert blocks(message(body, subtype="html")) == EXPECTED


def test_flowed_lines_are_joined_as_they_declare(blocks):
    flowed = message("The ware \nhouse is full.\n", params={"format": "flowed", "delsp": "yes"})
    assert blocks(flowed)[1:] == ["The warehouse is full."]


def test_a_huge_subject_is_cut(save):
    subject, body = read_text(save("mail.eml", f"Subject: {'=?utf-8?q?a?= ' * 5000}\n\nIt opens.")).split("\n\n")
    assert (len(subject) < 1000, body) == (True, "It opens.")


SUBRIP = """1
00:00:01,000 --> 00:00:03,000
[gulls cry]
<i>The bridge will close</i>

2
00:00:06,000 --> 00:00:08,000
in March of
2027

3
00:00:08,000 --> 00:00:09,000
for repairs.

4
00:00:15,000 --> 00:00:17,000
- Is there a ferry?
- {\\an8}Yes & it is \x1b[32mfree\x1b[0m.
"""
WEBVTT = """WEBVTT - Harbour news

NOTE Checked on Monday.

opening
00:01.000 --> 00:03.000 align:start
<v Host>The bridge <00:02.000><c>will close</c>

00:03.000 --> 00:09.000
The bridge will close
in March of 2027 for repairs.

00:09.000 --> 00:10.000
<v Guest>Is there a ferry?

00:10.000 --> 00:12.000
<v Host>Yes &amp; it is free.
"""


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.srt", SUBRIP), ("a.srt", "\ufeff" + SUBRIP.replace("\n", "\r\n")), ("a.vtt", WEBVTT)],
    ids=["SubRip", "saved on Windows", "WebVTT"],
)
def test_subtitles_give_what_is_said_as_paragraphs(save, name, content):
    assert read_text(save(name, content)).split("\n\n") == [
        "The bridge will close in March of 2027 for repairs.",
        "Is there a ferry?",
        "Yes & it is free.",
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.eml", b"Content-Type: application/pkcs7-mime\n\nMIAGCSqG", "is encrypted"),
        ("a.eml", b"Subject: Keys\n\n-----BEGIN PGP MESSAGE-----\nhQEMA", "is encrypted"),
        ("a.eml", b"Subject: Photo\nContent-Type: image/png\n\niVBOR", "holds no prose"),
        ("a.srt", b"Words without times.", "holds no subtitle cues"),
    ],
)
def test_an_unreadable_file_gets_one_line_with_the_cause(save, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: {cause}"):
        read_text(save(name, content))

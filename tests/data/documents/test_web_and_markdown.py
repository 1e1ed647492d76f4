import socket

import pytest

from ias_hf.data import InputError, read_text

OPENING = (
    "The harbour bridge will close for six weeks from the first of March, the city’s transport office said on Monday, "
    "because its steel deck has rusted through in two places."
)
FERRIES = (
    "Ferries will run every ten minutes from the café on the north pier while the work goes on, and the buses that "
    "cross the bridge today will go round by the tunnel."
)


def page(article, head=""):
    return f"""<!doctype html><html><head>{head}<title>News</title><script>var closed = "no";</script></head><body>
    <nav><a href="/">Home</a> <a href="/sport">Sport</a></nav><article>{article}</article>
    <footer><p>All rights are reserved by the publisher of this page.</p></footer></body></html>"""


def test_a_page_gives_its_article_and_makes_no_request(save, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **options: pytest.fail(f"looked up {address}"))
    article = f"""<h1>Bridge to close</h1><img src="https://example.com/bridge.png">
    <p>{OPENING.replace("’", "&rsquo;")}<sup><a href="#note">[1]</a></sup></p>
    <table><tr><th>Route</th><th>Fare</th></tr><tr><td>North</td><td>Free</td></tr></table>
    <pre>timetable --route north</pre><p style="display: none">This sentence is hidden from every reader.</p>
    <figure><figcaption>The bridge at dawn, seen from the north pier.</figcaption></figure>
    <h2>Getting across<span class="mw-editsection">[edit]</span></h2>
    <p>{FERRIES} <a class="footnote-reference" href="#note">2</a></p>
    <ul><li>Cyclists <b>ride</b> free with the code <code>BIKE</code> until May.</li>
    <li>10<sup>6</sup> cars wait.</li></ul>
    <h2>References</h2><ol><li>A. Rust, Bridges by the Sea, Harbour Press, 1998.</li></ol>"""
    assert read_text(save("news.html", page(article))).split("\n\n") == [
        "# Bridge to close",
        OPENING,
        "# Getting across",
        FERRIES,
        "- Cyclists ride free with the code BIKE until May.",
        "- 10⁶ cars wait.",
    ]


def test_an_old_page_of_layout_tables_and_line_breaks_has_paragraphs(save):
    old = f"<html><body><table><tr><td><font>{OPENING}<br><br>{FERRIES}</font></td></tr></table></body></html>"
    assert read_text(save("old.htm", old)) == f"{OPENING}\n\n{FERRIES}"


def test_a_very_short_page_keeps_its_heading_apart(save):
    short = "<h1>Notice</h1><p>The bridge is closed.</p><p>Take the ferry.</p>"
    assert read_text(save("notice.html", short)) == "# Notice\n\nThe bridge is closed.\n\nTake the ferry."


@pytest.mark.parametrize(
    ("head", "saved_as", "asked"),
    [
        ("", "utf-8", "utf-8"),
        ('<meta charset="ISO-8859-1">', "cp1252", "utf-8"),
        ('<meta charset="ISO-8859-1">', "utf-8-sig", "utf-8"),
        ('<meta charset="utf-8">', "cp1252", "cp1252"),
    ],
)
def test_a_page_is_decoded_as_it_declares_unless_told_otherwise(save, head, saved_as, asked):
    content = page(f"<p>{OPENING}</p><p>{FERRIES}</p>", head).encode(saved_as)
    assert read_text(save("news.html", content), asked) == f"{OPENING}\n\n{FERRIES}"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("app.html", "<html><body><div id=app></div><script>start()</script></body></html>", "holds no prose"),
        ("deep.html", f"<p>{OPENING}</p>{'<div>' * 5000}{FERRIES}", ".*nested too deeply"),
        ("code.md", "```\nmake all\n```\n", "holds no prose"),
        ("long.md", "a" * 5_000_001, "is over the limit"),
    ],
    ids=["script only", "too deep", "code only", "oversized"],
)
def test_unusable_markup_gets_one_line_with_the_cause(save, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: {cause}"):
        read_text(save(name, content))


@pytest.mark.parametrize("name", ["empty.md", "empty.html", "empty.srt", "empty.eml"])
def test_an_empty_file_is_an_empty_text(save, name):
    assert read_text(save(name, "")) == ""


README = """---
title: Ferry
---
<p align="center"><img src="https://example.com/logo.svg"></p>

[![Build](https://example.com/badge.svg)](https://example.com/build)

Ferry :boat:
=====

- [Use](#use)

Ferry prints **timetables** for
the [harbour](https://example.com) &amp; sets the <title> of `page.html`.[^1]
<!-- a comment -->

## Use

```bash
ferry --route north
```

| Route | Fare |
|---|---|
| North | Free |

1. Pick a route.
   - North is ~~slowest~~ fastest.

> [!NOTE]
> It needs no network.

[^1]: Only on weekdays.
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_markdown_gives_its_prose(save, line_end):
    assert read_text(save("README.md", README.replace("\n", line_end))).split("\n\n") == [
        "# Ferry",
        "Ferry prints timetables for the harbour & sets the <title> of page.html.",
        "# Use",
        "- Pick a route.",
        "- North is fastest.",
        "It needs no network.",
    ]


def test_a_reference_list_ends_at_the_next_heading_as_large(save):
    text = (
        f"## References\n\n### Books\n\n- Rust, 1998.\n\n## Appendix\n\n- Ferries\n\n## Acknowledgements\n\n{OPENING}"
    )
    assert read_text(save("paper.md", text)) == "# Appendix\n\n- Ferries"


@pytest.mark.parametrize("heading", ["References", "Contents"])
def test_prose_under_the_heading_of_a_list_is_kept(save, heading):
    text = f"# {heading}\n\n{OPENING}\n\n## Ferries\n\n{FERRIES}"
    assert read_text(save("book.md", text)) == text.replace("##", "#")


def test_authors_before_an_abstract_are_left_out(save):
    text = f"# Bridges\n\n## The authors\n\nHarbour University, office@example.com\n\n## Abstract\n\n{OPENING}"
    assert read_text(save("paper.md", text)) == f"# Bridges\n\n# Abstract\n\n{OPENING}"


def test_a_licence_is_left_out_of_a_long_manual_but_read_when_it_is_the_document(save):
    licence = "Permission is granted to copy this manual."
    manual = "\n\n".join([FERRIES] * 100)
    assert read_text(save("manual.md", f"{licence}\n\n{manual}")) == manual
    assert read_text(save("LICENSE.md", licence)) == licence

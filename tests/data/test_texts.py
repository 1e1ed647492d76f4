import gzip
import io
import subprocess
import sys
from pathlib import Path

import pytest

import ias_hf
from ias_hf.data import InputError, read_text

TEXT = "Café 咖啡 ☕ opens.\n\nIt is small."


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("plain.txt", TEXT, "utf-8"),
        ("marked.txt", "\ufeff" + TEXT, "UTF8"),
        ("notepad.txt", TEXT.encode("utf-16"), "utf-16"),
        ("packed.txt.gz", gzip.compress(TEXT.encode()), "utf-8"),
    ],
    ids=["plain", "byte-order mark", "utf-16", "gzip"],
)
def test_saved_forms_give_the_same_text(save, name, content, encoding):
    assert read_text(save(name, content), encoding) == TEXT


def test_plain_text_comes_back_as_it_is_so_that_offsets_fit_the_file(save):
    text = "  One\xa0line. \r\n\r\n# Another\r\n"
    assert read_text(save("note.txt", text)) == text


def test_standard_input_is_decoded_as_asked_and_stays_open(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode()), "ascii"))
    assert read_text("-") == TEXT
    assert not sys.stdin.closed


@pytest.mark.parametrize(
    ("content", "encoding", "message"),
    [
        (b"caf\xe9 au lait", "utf-8", "not utf-8 text.*--encoding"),
        (b"\x7fELF\0\0", "utf-8", "binary"),
        ("text".encode("utf-16-le"), "utf-8", "--encoding utf-16"),
        (b"\xef\xbb\xbftext", "cp1252", "--encoding utf-8"),
        (b"text", "klingon", "--encoding 'klingon' is unknown"),
    ],
)
def test_undecodable_files_name_the_option(save, content, encoding, message):
    with pytest.raises(InputError, match=f"note.txt: .*{message}"):
        read_text(save("note.txt", content), encoding)


def test_missing_and_oversized_files_are_refused(save, tmp_path):
    with pytest.raises(InputError, match="two lines.txt: No such file"):
        read_text(tmp_path / "two lines.txt")
    with pytest.raises(InputError, match="limit of 20,000,000 characters"):
        read_text(save("big.txt.gz", gzip.compress(b"a" * 20_000_001, 1)))


def test_reading_a_text_imports_no_table_library(save):
    # A bare parent package keeps the seconds that torch takes to import out of this test.
    script = f"""
import sys, types
sys.modules["ias_hf"] = parent = types.ModuleType("ias_hf")
parent.__path__ = [{str(Path(ias_hf.__file__).parent)!r}]
from ias_hf.data import is_table, read_text
print(is_table(sys.argv[1]), read_text(sys.argv[1]))
print(sys.modules.keys() & {{"pandas", "pyarrow", "datasets", "openpyxl", "xlsxwriter"}})
"""
    output = subprocess.check_output([sys.executable, "-c", script, save("a.txt", "hello")], text=True)
    assert output.splitlines() == ["False hello", "set()"]


def test_a_document_of_another_format_is_refused_and_not_read_as_markup(save):
    with pytest.raises(InputError, match="letter.rtf: .rtf files are not read; save it as .docx"):
        read_text(save("letter.rtf", r"{\rtf1 The bridge is closed.}"))

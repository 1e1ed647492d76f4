import pytest


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file in the test's folder, with no translation of line endings."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def save_workbook(tmp_path):
    """Write a workbook from sheets of rows. A tuple is a value with its number format."""
    import xlsxwriter

    def save_workbook(**sheets):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"strings_to_formulas": False}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for row, cells in enumerate(rows):
                    for column, cell in enumerate(cells):
                        value, number_format = cell if isinstance(cell, tuple) else (cell, "General")
                        sheet.write(row, column, value, book.add_format({"num_format": number_format}))
        return tmp_path / "book.xlsx"

    return save_workbook

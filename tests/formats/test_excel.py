import io
import zipfile
from datetime import date, datetime, time

import openpyxl
import polars as pl
import pytest

from tamis.errors import TamisError

TABLE = [["id", "name"], [1, "Ann"], [2, "Bo"]]
ROWS = [("1", "Ann"), ("2", "Bo")]


def workbook(formats=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell, number_format in (formats or {}).items():
            sheet[cell].number_format = number_format
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def with_sheet_edited(content, old, new):
    edited = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as before, zipfile.ZipFile(edited, "w", zipfile.ZIP_DEFLATED) as after:
        assert old in before.read("xl/worksheets/sheet1.xml")
        for name in before.namelist():
            after.writestr(name, before.read(name).replace(old, new) if "sheet1" in name else before.read(name))
    return edited.getvalue()


def test_cells_are_read_as_text_and_written_back_with_their_types(load, save):
    values = [
        7,
        0.00001,
        "007",
        "12345678901234567890",
        True,
        date(1980, 2, 3),
        datetime(2024, 1, 2, 3, 4),
        time(9, 30),
    ]
    loaded = load(workbook(People=[list("abcdefgh"), values]), "input.xlsx")
    assert loaded.rows == [
        ("7", "0.00001", "007", "12345678901234567890", "true", "1980-02-03", "2024-01-02 03:04:00", "09:30:00")
    ]
    written = list(openpyxl.load_workbook(save(loaded))["People"].values)[1]
    assert list(written) == [*values[:5], datetime(1980, 2, 3), *values[6:]]


def test_zeros_that_a_format_shows_are_kept(load):
    content = workbook({"A2": "00000", "B2": r"000\-00\-0000", "C2": "0"}, S=[["zip", "ssn", "n"], [2134, 1234567, 5]])
    assert load(content, "input.xlsx").rows == [("02134", "001-23-4567", "5")]


def test_a_title_a_margin_and_empty_rows_do_not_matter(load):
    loaded = load(
        workbook(S=[[], [None, "Customers"], [], *([None, *row] for row in [*TABLE[:2], [], TABLE[2]])]), "input.xlsx"
    )
    assert (loaded.columns, loaded.rows, loaded.lines) == (["id", "name"], ROWS, [5, 7])


def test_a_remark_beside_the_table_does_not_displace_the_header(load):
    loaded = load(
        workbook(S=[["name", "city"], ["Ann", "Oslo"], ["Bo", "Rome", "call back"], ["Cy", "Pau"]]), "input.xlsx"
    )
    assert loaded.columns == ["name", "city", "column_3"]
    assert len(loaded.rows) == 3


def test_the_first_sheet_with_a_table_is_read_and_the_others_are_named(load):
    content = workbook(Notes=[["About"], ["Exported today"]], Data=TABLE, Old=[["a", "b"], [8, 9]])
    loaded = load(content, "input.xlsx")
    assert loaded.rows == ROWS
    assert "not 'Notes', 'Old'. Choose another with --sheet" in loaded.reader.notes[0]
    assert load(content, "input.xlsx", sheet="Old").rows == [("8", "9")]
    with pytest.raises(TamisError, match="one of: Notes, Data, Old"):
        load(content, "input.xlsx", sheet="New")


def test_a_formula_is_its_saved_result_or_else_its_text(load):
    content = workbook(S=[["a", "b"], ["=1+1", "x"]])
    assert load(content, "input.xlsx").rows == [("=1+1", "x")]
    assert load(with_sheet_edited(content, b"<v />", b"<v>2</v>"), "input.xlsx").rows == [("2", "x")]


def test_any_text_stays_text(load, save):
    values = ["=1+1", "#N/A", "+1", " padded ", "bell\x07", "two\r\nlines", "_x000D_", "_x0041_", "007", "1e5"]
    loaded = load(pl.DataFrame({"=name": values}).write_csv())
    path = save(loaded, layout=loaded.reader.layout.as_format("xlsx"))
    assert {cell.data_type for (cell,) in openpyxl.load_workbook(path).active} == {"s"}
    assert load(None, path.name).rows == [(value,) for value in values]


def test_a_number_too_long_for_excel_is_written_as_text(load, save, tmp_path):
    pl.DataFrame({"n": [5, 2**62 + 1]}).write_parquet(tmp_path / "input.parquet")
    loaded = load(None, "input.parquet")
    path = save(loaded, layout=loaded.reader.layout.as_format("xlsx"))
    assert list(openpyxl.load_workbook(path).active.values) == [("n",), (5,), (str(2**62 + 1),)]


def test_text_too_long_for_a_cell_is_refused_not_cut(load, save):
    loaded = load("a\n" + "x" * 40_000)
    with pytest.raises(TamisError, match=r"32,767 characters.*--format"):
        save(loaded, layout=loaded.reader.layout.as_format("xlsx"))


def test_wrongly_stated_dimensions_lose_no_rows(load):
    assert load(with_sheet_edited(workbook(S=TABLE), b'ref="A1:B3"', b'ref="A1"'), "input.xlsx").rows == ROWS


def test_entities_in_a_workbook_are_not_expanded(load):
    content = with_sheet_edited(workbook(S=TABLE), b"<worksheet", b'<!DOCTYPE w [<!ENTITY e "x">]><worksheet')
    with pytest.raises(TamisError, match="damaged"):
        load(content, "input.xlsx")


@pytest.mark.parametrize(
    ("content", "cause"), [(b"PK\x03\x04 cut", "damaged"), (b"\xd0\xcf\x11\xe0", "Save it as .xlsx")]
)
def test_what_is_not_a_workbook_is_refused(load, content, cause):
    with pytest.raises(TamisError, match=cause):
        load(content, "input.xlsx")


def test_an_empty_workbook_has_no_records(load):
    assert load(workbook(S=[]), "input.xlsx").rows == []


def test_a_title_in_the_margin_adds_no_column(load):
    assert load(workbook(S=[["Customers"], *([None, *row] for row in TABLE)]), "input.xlsx").rows == ROWS


def test_a_float_keeps_all_its_digits(load, save):
    loaded = load(with_sheet_edited(workbook(S=[["x"], [0.25]]), b"0.25", b"0.30000000000000004"), "input.xlsx")
    assert openpyxl.load_workbook(save(loaded)).active["A2"].value == 0.1 + 0.2

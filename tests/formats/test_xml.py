import polars as pl
import pytest

from tamis.errors import TamisError

DOCUMENT = """<?xml version="1.0" encoding="UTF-8"?>
<export xmlns="urn:example"><people>
  <person id="007"><name>Ann &amp; Co</name><phone>1</phone><phone kind="work">2</phone></person>
  <person id="8"><name> Bø </name><address><city>Oslo</city></address></person>
</people></export>
"""


def test_elements_and_attributes_are_fields(load):
    loaded = load(DOCUMENT, "input.xml")
    assert loaded.columns == ["id", "name", "phone", "phone.1.kind", "phone.1", "address.city"]
    assert loaded.rows == [("007", "Ann & Co", "1", "work", "2", None), ("8", " Bø ", None, None, None, "Oslo")]
    assert loaded.lines == [3, 4]


def test_a_document_is_written_back_as_it_was(load, save):
    assert save(load(DOCUMENT, "input.xml")).read_text("utf-8") == DOCUMENT


def test_a_renamed_field_is_written_under_its_new_name(load, save):
    written = save(
        load(DOCUMENT, "input.xml", rename={"name": "full name", "id": "key"}), pl.lit("e1").alias("_entity")
    )
    assert load(None, written.name).columns[:2] == ["key", "full_name"]
    assert "<_entity>e1</_entity>" in written.read_text("utf-8")


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("<r/>", []),
        ("<r><p><a>1</a><b>2</b></p></r>", [("1", "2")]),
        ("<r><p><a>1</a></p></r>", [("1",)]),
        ('<r><p a="1"/></r>', [("1",)]),
        ("<r><city>Oslo</city><city>Rome</city></r>", [("Oslo",), ("Rome",)]),
        ("\n<r><p><a><![CDATA[<x>]]></a><b/></p><!-- c --><p><a>y</a></p></r>", [("<x>", None), ("y", None)]),
        ('<?xml version="1.0" encoding="ISO-8859-1"?><r><p a="é"/></r>'.encode("latin-1"), [("é",)]),
    ],
)
def test_the_record_is_found_in_small_documents(load, content, rows):
    assert load(content, "input.xml").rows == rows


def test_elements_beside_the_records_are_reported_and_can_be_chosen(load):
    content = "<r><meta><by>me</by></meta><p><a>1</a></p><p><a>2</a></p></r>"
    assert "not <meta>" in load(content, "input.xml").reader.notes[0]
    assert load(content, "input.xml", records="meta").rows == [("me",)]


def test_text_mixed_with_elements_costs_its_record(load):
    loaded = load("<r><p><a>1</a></p>\n<p><a>x<b>y</b></a></p>\n<p><a>3</a></p></r>", "input.xml")
    assert loaded.rows == [("1",), ("3",)]
    assert loaded.rejected == [(2, "<a> mixes text with elements", "<p><a>x<b>y</b></a></p>")]


@pytest.mark.parametrize(
    "doctype", ['r [<!ENTITY e "x">]', 'r [<!ENTITY e SYSTEM "other.txt">]', 'r SYSTEM "other.dtd"']
)
def test_entities_are_not_expanded(load, doctype):
    with pytest.raises(TamisError, match="entities are not expanded"):
        load(f"<!DOCTYPE {doctype}><r><p><a>&e;</a></p></r>", "input.xml")


@pytest.mark.parametrize(
    ("content", "cause"), [("<r>\n<p>A & B</p></r>", "line 2: not valid XML"), ("<a>" * 100, "64 levels")]
)
def test_broken_xml_is_refused(load, content, cause):
    with pytest.raises(TamisError, match=cause):
        load(content, "input.xml")


def test_any_column_name_and_markup_in_values_give_valid_xml(load, save):
    loaded = load('1st name,a<b,m²\n"</record>\r\n",&amp;,x\n')
    written = load(None, save(loaded, layout=loaded.reader.layout.as_format("xml")).name)
    assert (written.columns, written.rows) == (["_1st_name", "a_b", "m_"], loaded.rows)

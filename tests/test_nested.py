import copy

import pytest

from tamis import nested
from tamis.errors import TamisError


@pytest.mark.parametrize(
    "number", ["1.10", "-0", "1E5", "9" * 5000, "0.1000000000000000055511", "1e999", "42"], ids=len
)
def test_a_number_keeps_its_spelling(number):
    text = f'{{"n":{number}}}'.encode()
    assert nested.flatten(nested.loads(text)) == {"n": number}
    assert nested.dumps(nested.loads(text)) == text


def test_changes_touch_only_text_and_leave_the_original_alone():
    record = {"n": 1, "ok": True, "people": [{"name": "Anm"}]}
    before = copy.deepcopy(record)
    changed = nested.with_changes(record, {"n": "2", "ok": "false", "people.0.name": "Ann", "absent": "x"})
    assert changed == {"n": 1, "ok": True, "people": [{"name": "Ann"}]}
    assert record == before


def test_a_frame_has_a_row_for_every_record_even_without_fields():
    assert nested.frame([{"a": 1}, {}, {"b": "x"}]).rows() == [("1", None), (None, None), (None, "x")]
    assert nested.frame([{}, {}]).height == 2


def test_placing_every_leaf_rebuilds_the_record():
    record = {"a": [[1, None], {"b": "x"}], "a.b": {"0": True}}
    rebuilt = {}
    for keys, value in nested.leaves(record):
        nested.place(rebuilt, keys, value)
    assert rebuilt == record


def test_placing_overwrites_no_value_of_another_shape():
    record = {"a": "text", "b": {"c": 1}}
    nested.place(record, ("a", "x"), 2)
    nested.place(record, ("b",), 3)
    assert record == {"a": "text", "a.x": 2, "b": {"c": 1}, "b.value": 3}


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"a.b": 1, "a": {"b": 2}}, "same path"),
        ({"a": list(range(nested.MAX_FIELDS + 1))}, "5,000 fields"),
        ({"a": "x" * (nested.MAX_FIELD_LENGTH + 1)}, "1,000,000 characters"),
    ],
)
def test_a_record_that_cannot_be_flattened_whole_is_refused(record, cause):
    with pytest.raises(TamisError, match=cause):
        nested.flatten(record)


def test_a_cause_quotes_no_content():
    with pytest.raises(TamisError) as caught:
        nested.loads(b'{"name": Secret}')
    assert "Secret" not in str(caught.value)

from hypothesis import given, settings
from hypothesis import strategies as st

from tamis.web.marks import marked

texts = st.text("abЖ😀 <", max_size=12)


@settings(derandomize=True, max_examples=200)
@given(texts, texts)
def test_pieces_spell_the_texts_and_what_is_unmarked_is_shared(first, second):
    sides = marked(first, second)
    assert ["".join(text for text, _ in side) for side in sides] == [first, second]
    if first and second:
        left, right = ("".join(text for text, differs in side if not differs) for side in sides)
        assert left == right


def test_a_very_long_text_is_marked_whole():
    assert marked("a" * 500_000, "a" * 500_000 + "b")[0] == [("a" * 500_000, True)]

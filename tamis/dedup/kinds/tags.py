"""Several items in one value, such as co-authors or keywords. Some shared speak for a match; others, little against."""

from tamis.dedup.kinds.column import Column
from tamis.dedup.kinds.text import Text


class Tags(Text):
    name = like = "tags"
    vetoes = ()

    @classmethod
    def recognise(cls, column: Column) -> float:
        is_listed = column.matching(r"\[.*\]|[^;|]{1,40}(?:[;|][^;|]{1,40})+;?") > 0.3
        return 0.42 * (is_listed or ("authors" in column.hints and column.length > 1))

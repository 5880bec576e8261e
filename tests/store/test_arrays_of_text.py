"""The store's two structures, judged by a list and a dict."""

import random

import numpy as np
import polars as pl
import pytest

from tamis.storage import Storage
from tamis.store.chains import Chains
from tamis.store.text_rows import TextRows

TEXTS = [None, "", "a", "\0", "Zoë 李", "x" * 127, "y" * 128, "z" * 20_000]


@pytest.mark.parametrize("seed", range(3))
def test_rows_of_text_read_as_they_were_written_while_columns_come_and_go(seed):
    dice, table, rows = random.Random(seed), TextRows(Storage()), []
    for _ in range(25):
        names = dice.sample([f"c{number}" for number in range(200)], dice.randint(1, 30))
        batch = [{name: dice.choice(TEXTS) for name in names} for _ in range(dice.randint(1, 6))]
        table.append(pl.DataFrame(batch, dict.fromkeys(names, pl.String)))
        rows += [{name: text for name, text in row.items() if text is not None} for row in batch]
        rows[erased := dice.randrange(len(rows))] = {}
        table.erase(np.array([erased]))
    chosen = dice.choices(range(len(rows)), k=100)
    read = table.take(np.array(chosen)).to_dicts()
    assert [{name: text for name, text in row.items() if text is not None} for row in read] == [rows[n] for n in chosen]


@pytest.mark.parametrize("seed", range(3))
def test_chains_find_the_rows_that_have_a_text(seed):
    dice, chains, held = random.Random(seed), Chains(Storage()), {}
    words = [f"w{number}" for number in range(60)]
    for step in range(1, 40):
        rows = dice.sample(range(10 * step), 8)
        texts = dice.choices([*words, *[None] * 20], k=8)
        chains.put(np.array(rows), pl.Series(texts, dtype=pl.String))
        held |= dict(zip(rows, texts, strict=True))
        found = sorted(zip(*chains.candidates(pl.Series(words)), strict=True))
        assert found == sorted((words.index(text), row) for row, text in held.items() if text)

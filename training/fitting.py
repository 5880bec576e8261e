"""Fit the two networks of `tamis.dedup.score.network`, by the log loss, so that their scores are chances."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from tamis.arrays import Array, in_slices
from tamis.dedup.compare.vector import FIGURES
from tamis.dedup.fields.agreement import LEVELS
from tamis.dedup.kinds import TRAINED
from tamis.dedup.score.features import FIELD_FEATURES
from tamis.dedup.score.matcher import HOPELESS
from tamis.dedup.score.network import Network
from training.examples import Examples
from training.sampling import draw

Layers = dict[str, jax.Array]
Batch = tuple[jax.Array, ...]

_WIDTHS = (1, 2, 3, 4, 6, 8, 12)
"""Pairs are batched by how many fields they compare. Those with more than the last are left out."""
_BATCH = 512
_LEAN_SHARE = 0.15


class Recipe(NamedTuple):
    seeds: int = 1
    pairs: int = 800_000
    steps: int = 8000
    field_units: int = 32
    pair_units: int = 48
    context_units: int = 32
    rate: float = 4e-3
    decay: float = 0.05
    noise: float = 0.15
    """Added to what is said of a table and its fields, so that the networks cannot tell which table it is."""


def fit(tables: Sequence[Examples], recipe: Recipe, seed: int) -> Network:
    dice, tables = np.random.default_rng(seed), [table for table in tables if len(table.codes) and len(table.vectors)]
    firsts = [_fit_first(tables, recipe, dice) for _ in range(recipe.seeds)]
    blank = dict.fromkeys(Network._fields, np.zeros((1, 1, 1), np.float32))
    network = Network(**blank | _stacked(firsts))
    odds = list(in_slices(lambda part: tables[part.start].odds(network), len(tables), 1))
    return network._replace(**_stacked([_fit_second(tables, odds, recipe, dice)]))


def _stacked(seeds: Sequence[Layers]) -> dict[str, Array]:
    return {name: np.stack([layers[name] for layers in seeds]).astype(np.float32) for name in seeds[0]}


def _dense(inputs: jax.Array, layer: jax.Array) -> jax.Array:
    return inputs @ layer[:-1] + layer[-1]


def first_odds(layers: Layers, vectors: jax.Array, descriptions: jax.Array, wholes: jax.Array) -> jax.Array:
    first = jax.nn.relu(_dense(vectors, layers["vector"]) + descriptions @ layers["described"][:-1])
    second = jax.nn.relu(_dense(first, layers["field"])) * vectors[..., :1]
    pooled = jnp.concatenate([second.sum(axis=1), second.max(axis=1), wholes], axis=1)
    hidden = jax.nn.relu(_dense(jax.nn.relu(_dense(pooled, layers["pooled"])), layers["pair"]))
    return _dense(hidden, layers["odds"])[:, 0]


def _fit_first(tables: Sequence[Examples], recipe: Recipe, dice: np.random.Generator) -> Layers:
    similarity = FIGURES.index("similarity")
    likeness = [
        table.wholes[:, 0]
        + table.vectors[..., similarity].sum(axis=0) / np.maximum(1, table.vectors[..., 0].sum(axis=0))
        for table in tables
    ]
    buckets: list[list[tuple[Array, ...]]] = [[] for _ in _WIDTHS]
    start = 0
    for table, (chosen, weights) in zip(tables, draw(tables, likeness, recipe.pairs, dice), strict=True):
        vectors = table.vectors[:, chosen].swapaxes(0, 1)
        described = (
            start + np.arange(vectors.shape[1]) * (len(LEVELS) + 1) + np.searchsorted(LEVELS, vectors[..., similarity])
        )
        start += vectors.shape[1] * (len(LEVELS) + 1)
        order, widths = np.argsort(-vectors[..., 0], axis=1, kind="stable"), np.count_nonzero(vectors[..., 0], axis=1)
        for bucket, narrower, width in zip(buckets, (0, *_WIDTHS), _WIDTHS, strict=False):
            if len(some := np.flatnonzero((narrower < widths) & (widths <= width))):
                places, room = (some[:, None], order[some, :width]), (0, max(0, width - vectors.shape[1]))
                padded = np.pad(vectors[places], [(0, 0), room, (0, 0)]), np.pad(described[places], [(0, 0), room])
                bucket.append((*padded, table.wholes[chosen[some]], table.labels[chosen[some]], weights[some]))
    descriptions = jnp.concatenate(
        [np.concatenate([table.descriptions.reshape(-1, FIELD_FEATURES) for table in tables])]
    )
    is_measured = np.arange(FIELD_FEATURES) >= len(TRAINED) + 4

    def odds(layers: Layers, batch: Batch, key: jax.Array) -> jax.Array:
        vectors, described, wholes = batch
        noise = jax.random.uniform(key, (*described.shape, FIELD_FEATURES), minval=-1.7, maxval=1.7)
        return first_odds(
            layers, vectors.astype(jnp.float32), descriptions[described] + recipe.noise * noise * is_measured, wholes
        )

    units, wide = recipe.field_units, recipe.pair_units
    shapes = {"described": (FIELD_FEATURES, units), "vector": (len(FIGURES), units), "field": (units, units)}
    shapes |= {
        "pooled": (2 * units + tables[0].wholes.shape[1], wide),
        "pair": (wide, wide // 2),
        "odds": (wide // 2, 1),
    }
    return _descend(odds, shapes, [bucket for bucket in buckets if bucket], recipe, dice)


def _fit_second(
    tables: Sequence[Examples], first: Sequence[Array], recipe: Recipe, dice: np.random.Generator
) -> Layers:
    hopeful = [np.where(odds > HOPELESS, odds, np.nan) for odds in first]
    parts = [
        (
            table.contexts(odds, chosen, dice.random() < _LEAN_SHARE and not table.is_original),
            odds[chosen],
            table.labels[chosen],
            weights,
        )
        for table, odds, (chosen, weights) in zip(tables, first, draw(tables, hopeful, recipe.pairs, dice), strict=True)
    ]

    def odds(layers: Layers, batch: Batch, key: jax.Array) -> jax.Array:
        contexts, alone = batch
        noisy = contexts + recipe.noise / 3 * jax.random.uniform(key, contexts.shape, minval=-1.7, maxval=1.7)
        hidden = jax.nn.relu(_dense(jax.nn.relu(_dense(noisy, layers["context"])), layers["context_hidden"]))
        return alone + _dense(hidden, layers["correction"])[:, 0]

    units = recipe.context_units
    shapes = {
        "context": (parts[0][0].shape[1], units),
        "context_hidden": (units, units // 2),
        "correction": (units // 2, 1),
    }
    return _descend(odds, shapes, [parts], recipe, dice)


def _descend(
    odds: Callable[[Layers, Batch, jax.Array], jax.Array],
    shapes: dict[str, tuple[int, int]],
    buckets: Sequence[Sequence[tuple[Array, ...]]],
    recipe: Recipe,
    dice: np.random.Generator,
) -> Layers:
    """Each bucket holds parts of the same columns, of which the last two are the labels and the weights."""
    data = [[jnp.asarray(np.concatenate(column)) for column in zip(*bucket, strict=True)] for bucket in buckets]
    total = sum(len(columns[0]) for columns in data)
    schedule = optax.warmup_cosine_decay_schedule(0, recipe.rate, recipe.steps // 20, recipe.steps)
    optimiser = optax.chain(optax.clip_by_global_norm(2.0), optax.adamw(schedule, weight_decay=recipe.decay))

    def loss(layers: Layers, data: Any, key: jax.Array) -> jax.Array:
        losses = []
        for columns, own in zip(data, jax.random.split(key, len(data)), strict=True):
            share = len(columns[0]) / total
            chosen = jax.random.randint(own, (max(1, round(_BATCH * share)),), 0, len(columns[0]))
            *batch, labels, weights = (column[chosen] for column in columns)
            losses.append(
                share * jnp.mean(weights * optax.sigmoid_binary_cross_entropy(odds(layers, tuple(batch), own), labels))
            )
        return jnp.stack(losses).sum()

    @jax.jit
    def descend(layers: Layers, data: Any, keys: jax.Array) -> Layers:
        def step(carried: Any, key: jax.Array) -> tuple[Any, None]:
            layers, state = carried
            updates, state = optimiser.update(jax.grad(loss)(layers, data, key), state, layers)
            return (optax.apply_updates(layers, updates), state), None

        fitted: Layers = jax.lax.scan(step, (layers, optimiser.init(layers)), keys)[0][0]
        return fitted

    layers = {
        name: jnp.asarray(np.vstack([dice.normal(0, inputs**-0.5, (inputs, units)), np.zeros(units)]))
        for name, (inputs, units) in shapes.items()
    }
    return descend(layers, data, jax.random.split(jax.random.key(int(dice.integers(2**31))), recipe.steps))  # type: ignore[no-any-return]

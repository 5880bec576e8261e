"""Train the matcher: python -m training FOLDER_OF_LABELLED_SETS

It first trains without each family of sets in turn and prints how the engine does on that family. That is the figure
to improve. It then trains on everything, and writes the matcher into the package.
"""

import argparse
import multiprocessing
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import mean

import numpy as np

from tamis.dedup.score.network import SHIPPED, Network
from tamis.dedup.score.odds import chance
from training.evaluation import Reliability, Trial, plot_calibration
from training.examples import Examples, examples_of
from training.fitting import Recipe, fit
from training.invented.tables import invent
from training.labelled import Labelled, read_sets
from training.reshaping import variants

_VARIANTS, _INVENTED = 12, 2000
_MISTAKES = 0.1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--folds", type=int, help="leave families out in so many groups, for a quicker look; 0 for none"
    )
    parser.add_argument("--out", type=Path, default=Path(str(SHIPPED)))
    parser.add_argument("--plot", type=Path, help="where to draw the calibration of the left-out scores")
    options = parser.parse_args()
    if not (sets := read_sets(options.sets)):
        parser.error(f"{options.sets} has no subfolder with a records.csv")

    tables = [*sets, *(variant for one in sets for variant in variants(one, _VARIANTS, options.seed))]
    tables += [invent(number, options.seed) for number in range(_INVENTED)]
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        examples = list(pool.map(examples_of, tables, chunksize=4))
    if options.folds != 0:
        leave_out(sets, examples, options.folds, options.seed, options.plot)
    np.savez_compressed(options.out, **fit(examples, Recipe(), options.seed)._asdict())
    print(f"Wrote {options.out}.")


def leave_out(
    sets: Sequence[Labelled], examples: Sequence[Examples], folds: int | None, seed: int, plot: Path | None
) -> None:
    families = sorted({one.family for one in sets})
    folds = min(folds or len(families), len(families))
    rows, reliabilities = [], []
    print(f"{'left out':24}precision  recall      F1  after 50 answers  with mistakes  uncertainty")
    for fold in range(folds):
        left_out = families[fold::folds]
        network = fit([table for table in examples if table.family not in left_out], Recipe(), seed)
        for one in (one for one in sets if one.family in left_out):
            trial = Trial(one, network)
            assert trial.engine.model is not None
            first, uncertainty = trial.figures(), trial.engine.model.uncertainty
            rows.append((*first, trial.answer().f1, Trial(one, network).answer(_MISTAKES).f1, uncertainty))
            _print(one.name, rows[-1])
            reliabilities.append(_reliability(next(table for table in examples if table.name == one.name), network))
    _print("mean", [mean(column) for column in zip(*rows, strict=True)])
    if plot:
        plot_calibration(reliabilities, plot)


def _print(name: str, figures: Sequence[float]) -> None:
    print(
        f"{name:24}",
        *(f"{figure:{width}.3f}" for figure, width in zip(figures, (9, 8, 8, 18, 15, 13), strict=True)),
        sep="",
        flush=True,
    )


def _reliability(table: Examples, network: Network) -> Reliability:
    known = ~np.isnan(table.labels)
    return Reliability(chance(table.scored(network)[known]), table.labels[known], table.counts[known] / table.stake)


if __name__ == "__main__":
    main()

"""Splink on DuckDB, configured by hand for the columns of `tamis generate records`."""

import logging
import statistics
import time
from typing import Any

FIELDS = """
    id AS unique_id, lower(trim(first_name)) AS first_name, lower(trim(last_name)) AS last_name, lower(email) AS email,
    nullif(right(regexp_replace(phone, '[^0-9]', '', 'g'), 10), '') AS phone, lower(street) AS street, postcode,
    strftime(try_strptime(birth_date, ['%Y-%m-%d', '%d/%m/%Y', '%m/%d/%Y', '%d %b %Y']), '%Y%m%d') AS birth_date
"""
BLOCKS = (
    ("email",),
    ("phone",),
    ("street", "postcode"),
    ("birth_date", "last_name"),
    ("birth_date", "first_name", "postcode"),
)


def trained(source: str) -> tuple[Any, Any, Any, Any]:
    """A linker with its parameters estimated, its table, the database and the connection."""
    import duckdb
    import splink
    from splink import comparison_library as library

    connection = duckdb.connect()
    connection.execute(f"CREATE TABLE customers AS SELECT {FIELDS} FROM read_csv(?, all_varchar = true)", [source])
    comparisons = [library.NameComparison(name) for name in ("first_name", "last_name")]
    comparisons += [library.DamerauLevenshteinAtThresholds(name, 1) for name in ("phone", "birth_date")]
    comparisons += [library.LevenshteinAtThresholds(name, 3) for name in ("email", "street")]
    settings = splink.SettingsCreator(
        "dedupe_only",
        comparisons=comparisons,
        blocking_rules_to_generate_predictions=[splink.block_on(*fields) for fields in BLOCKS],
        retain_matching_columns=False,
    )
    database = splink.DuckDBAPI(connection)
    table = database.register("customers")
    linker = splink.Linker(table, settings, log_level=logging.ERROR)
    sure = splink.block_on("email", "birth_date")
    linker.training.estimate_probability_two_random_records_match([sure], recall=0.4)
    linker.training.estimate_u_using_random_sampling(1e6, seed=0)
    for rule in (sure, splink.block_on("first_name", "phone"), splink.block_on("last_name", "birth_date", "postcode")):
        linker.training.estimate_parameters_using_expectation_maximisation(rule, estimate_without_term_frequencies=True)
    return linker, table, database, connection


def deduplicate(source: str, target: str) -> None:
    linker, *_ = trained(source)
    links = linker.inference.predict(threshold_match_probability=0.5)
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(links, 0.9).as_duckdbpyrelation()
    clusters.select("unique_id AS id, cluster_id").write_csv(target)


def arrivals(stored: str, arriving: str, count: int) -> dict[str, float]:
    linker, table, database, connection = trained(stored)
    for name in ("first_name", "last_name"):
        linker.table_management.compute_tf_table(name)
    connection.execute(f"CREATE TABLE arriving AS SELECT {FIELDS} FROM read_csv(?, all_varchar = true)", [arriving])
    seconds = []
    for number in range(count):
        connection.execute(f"CREATE TABLE arrival_{number} AS FROM arriving LIMIT 1 OFFSET {number}")
        arrival = database.register(f"arrival_{number}")
        start = time.perf_counter()
        linker.inference.predict_between(
            arrival, table, threshold_match_probability=0.5
        ).as_duckdbpyrelation().fetchall()
        seconds.append(time.perf_counter() - start)
    return {"median ms": 1000 * statistics.median(seconds)}

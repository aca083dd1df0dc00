"""The plain-text table of scores that `emt info` and `emt evaluate` print."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from emt_model.storage.schema import ScoreRecord

METRIC_LABELS = {"bleu": "BLEU", "chrf": "chrF"}


def format_score_table(records: Sequence["ScoreRecord"]) -> list[str]:
    """Return the lines of a table with a row for each of `records`."""
    from tabulate import tabulate

    metrics = list(dict.fromkeys(name for record in records for name in record.values))
    labels = [METRIC_LABELS.get(name, name.replace("_", " ").capitalize()) for name in metrics]
    rows = [
        [record.test_set, record.direction, record.sentence_count, *map(record.values.get, metrics)]
        for record in records
    ]
    headers = ["Set", "Direction", "Sentences", *labels]
    return str(tabulate(rows, headers, floatfmt=".1f", disable_numparse=[0])).splitlines()

"""Load, compare and format the results that the evaluate stages wrote."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any, NamedTuple, Self

from tabulate import tabulate

from emt_model.evaluation.significance import ScoreDifference, run_paired_bootstrap
from emt_model.files import read_json
from emt_model.storage.model_directory import SKIPPED_FILE_NAME
from emt_model.storage.schema import ModelMetadata
from pipeline.report.labels import METRIC_LABELS, format_count_note, get_main_count
from pipeline.support.paths import RESULTS_DIRECTORY
from pipeline.support.score_names import EVIDENCE_PREFIX

type Result = dict[str, Any]
"""The JSON form of an `EvaluationResult`: one system, test set and direction."""

LABEL_COLUMN_COUNT = 2
"""The columns of a text table that precede the numbers."""


class ResultRow(NamedTuple):
    """A row of the score table."""

    direction: str
    system_name: str
    result: Result


@dataclass
class Results:
    """The results of all systems on one test set."""

    by_system: dict[str, dict[str, Result]]
    """Indexed by system name and direction."""
    skip_messages: list[str]

    @classmethod
    def load_systems(cls, system_names: list[str], test_set_name: str = "") -> Self:
        """Return the results on the extra test set `test_set_name`, or on the main one if empty."""
        results = cls({}, [])
        for system_name in system_names:
            results_directory = RESULTS_DIRECTORY / system_name / test_set_name
            if (skip_path := results_directory / SKIPPED_FILE_NAME).exists():
                results.skip_messages.append(skip_path.read_text("utf-8").strip())
            elif paths := sorted(results_directory.glob("*.json")):
                results.by_system[system_name] = {
                    "-".join(result["direction"]): result for result in map(read_json, paths)
                }
        return results

    def load_extra_test_results(self) -> dict[str, Self]:
        """Return the same systems' results on each extra test set, by test set name."""
        system_names = list(self.by_system)
        paths = (path for name in system_names for path in (RESULTS_DIRECTORY / name).iterdir())
        test_set_names = sorted({path.name for path in paths if path.is_dir()})
        return {name: self.load_systems(system_names, name) for name in test_set_names}

    def get_scores(self) -> dict[str, dict[str, dict[str, float]]]:
        """Return the scores, indexed by system name, direction and metric name."""
        return {
            system_name: {direction: result["scores"] for direction, result in results.items()}
            for system_name, results in self.by_system.items()
        }

    def get_evidence(self, system_name: str) -> dict[str, int]:
        """Return the size of each input besides captioned images that the system trained on."""
        return get_evidence(next(iter(self.by_system[system_name].values())))

    def describe_evidence(self) -> list[str]:
        """Return a line for each distinct evidence, with the systems whose scores depend on it."""
        names_by_description = defaultdict(list)
        for name in self.by_system:
            description = ModelMetadata(evidence=self.get_evidence(name)).describe_evidence()
            names_by_description[description].append(name)
        return [
            f"Evidence of {', '.join(names)}: {description}."
            for description, names in names_by_description.items()
        ]

    def list_rows(self) -> list[ResultRow]:
        """Return a row for each system and direction, sorted by direction."""
        rows = [
            ResultRow(direction, system_name, result)
            for system_name, results in self.by_system.items()
            for direction, result in results.items()
        ]
        return sorted(rows, key=lambda row: row.direction)

    def list_metric_names(self) -> list[str]:
        """Return the keys of `METRIC_LABELS` for which any result has a score."""
        scored_names = {name for row in self.list_rows() for name in row.result["scores"]}
        return [name for name in METRIC_LABELS if name in scored_names]

    def list_signatures(self) -> list[str]:
        """Return the distinct metric signatures, sorted."""
        rows = self.list_rows()
        return sorted(
            {signature for row in rows for signature in row.result["signatures"].values()}
        )

    def compute_bleu_differences(self) -> list[tuple[str, str, str, ScoreDifference]]:
        """Return the direction, both system names and the BLEU difference of comparable rows."""
        return [
            (first.direction, first.system_name, second.system_name, difference)
            for first, second in combinations(self.list_rows(), 2)
            if first.direction == second.direction
            and (difference := compare_scores(first.result, second.result, "bleu"))
        ]

    def compute_mean_precisions(self) -> dict[str, list[float]]:
        """Return P@1, P@5 and P@20 of each word-level method, averaged over the directions."""
        precisions: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for _, system_name, result in self.list_rows():
            for metric_name, value in result["scores"].items():
                method, separator, k = metric_name.partition("p@")
                if separator:
                    precisions[f"{system_name} {method}".strip(" _")][k].append(value)
        return {label: list(map(fmean, by_k.values())) for label, by_k in precisions.items()}

    def count_words(self, label: str) -> int:
        """Return the number of test words behind the `label` of `compute_mean_precisions`."""
        results = self.by_system[label.split()[0]].values()
        return sum(result["scores"].get("words", 0) for result in results)

    def format_table(self) -> str:
        """Return the scores as a text table, followed by the evidence and the skip messages."""
        metric_names = self.list_metric_names()
        titles = [METRIC_LABELS[name].title.replace(" ", "\n", 1) for name in metric_names]
        rows = []
        for direction, system_name, result in self.list_rows():
            scores = result["scores"]
            cells = [
                f"{scores[name]:.2f}{format_count_note(scores, name)}" if name in scores else ""
                for name in metric_names
            ]
            rows.append([direction, system_name, *cells, f"{get_main_count(scores) or 0:,}"])
        for label, precisions in self.compute_mean_precisions().items():
            cells = [f"{precision:.2f}" for precision in precisions]
            rows.append(["mean", label, *cells, f"{self.count_words(label):,}"])
        count_title = "Words (n)" if "p@1" in metric_names else "Sentences\n(n)"
        table = [format_columns(["", "", *titles, count_title], rows)] if rows else []
        return "\n".join([*table, *self.describe_evidence(), *self.skip_messages])


def get_evidence(result: Result) -> dict[str, int]:
    """Return the evidence sizes that are stored among the scores of `result`."""
    return {
        name.removeprefix(EVIDENCE_PREFIX): size
        for name, size in result["scores"].items()
        if name.startswith(EVIDENCE_PREFIX)
    }


def compare_scores(
    first_result: Result, second_result: Result, metric: str, second_metric: str = ""
) -> ScoreDifference | None:
    """Return the paired bootstrap test of the first result's `metric` minus the second's.

    `second_metric` selects another metric of `second_result`. Return None unless both scores exist
    and have the same references.
    """
    second_metric = second_metric or metric
    first = first_result["bootstrap"].get(metric)
    second = second_result["bootstrap"].get(second_metric)
    if not (first and second and first["references"] == second["references"]):
        return None
    difference = first_result["scores"][metric] - second_result["scores"][second_metric]
    return run_paired_bootstrap(difference, first["samples"], second["samples"])


def compute_image_gain(result: Result) -> ScoreDifference | None:
    """Return BLEU with matching images minus BLEU with mismatched ones, if both were scored."""
    metric = "bleu_pictured" if "bleu_pictured" in result["scores"] else "bleu"
    return compare_scores(result, result, metric, "bleu_wrong_pictures")


def format_columns(header: list[str], rows: list[list[str]]) -> str:
    """Return `rows` as a text table, with labels aligned left and numbers aligned right."""
    alignments = ["left"] * LABEL_COLUMN_COUNT + ["right"] * (len(header) - LABEL_COLUMN_COUNT)
    return tabulate(rows, header, "plain", colalign=alignments, disable_numparse=True)

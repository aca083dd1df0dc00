"""Fit the coefficients of `emt_model.inference.confidence`, and measure how well they rank.

    python -m benchmarks.confidence --model A --model B val.en val.de val.zh

Fit on validation sets, paste the printed coefficients into that module, then run this on test sets
and read the rows marked "current".
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import typer
from numpy.typing import NDArray
from sacrebleu import CHRF
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import spearmanr
from tabulate import tabulate

from emt_model.data.corpus import Direction
from emt_model.data.parallel import read_parallel_sets
from emt_model.data.report import ValidationReport
from emt_model.errors import UserError, handle_user_errors
from emt_model.inference.confidence import COEFFICIENTS, INTERCEPT, ConfidenceFeatures
from emt_model.inference.parallel_scores import list_sentence_pairs
from emt_model.inference.translator import Translator

WRONG_LANGUAGE_STRIDE = 10
"""Every tenth reference is also passed as a source, whose translation is labelled 0."""
L2_WEIGHT = 1e-4
COEFFICIENT_SIGNS = ConfidenceFeatures(
    dictionary_confidence=1,
    output_confidence=1,
    unknown_share=-1,
    dropped_share=-1,
    known_share=1,
    unsupported_share=-1,
    mean_log_prob=1,
    log_length=0,
)
"""Correlated features could otherwise get signs that extrapolate wrongly. 0 allows either sign."""

type FloatArray = NDArray[np.float64]


class Sample(NamedTuple):
    name: str
    features: FloatArray
    """(sentences, 1 + features), with a constant first column."""
    labels: FloatArray
    """Each sentence's chrF, divided by 100."""


def collect_samples(model_path: Path, paths: list[Path], languages: list[str]) -> Iterator[Sample]:
    """Yield two samples for each set and direction: the sources, then the wrong language."""
    translator, report = Translator.load(model_path), ValidationReport()
    sets = read_parallel_sets(paths, languages, report)
    report.raise_on_errors()
    for set_name, columns in sets.items():
        for direction in translator.model.system.directions:
            if pairs := list_sentence_pairs(columns, direction):
                name = f"{model_path.name} {set_name} {direction}"
                yield build_sample(name, translator, direction, pairs)
                wrong_pairs = [(reference, "") for _, reference in pairs[::WRONG_LANGUAGE_STRIDE]]
                yield build_sample(f"{name}, wrong language", translator, direction, wrong_pairs)


def build_sample(
    name: str, translator: Translator, direction: Direction, pairs: list[tuple[str, str]]
) -> Sample:
    """Return the features and labels of those `pairs` whose source is one sentence."""
    metric, rows, labels = CHRF(lowercase=True), [], []
    n_best_lists = translator.translate_detailed([source for source, _ in pairs], *direction)
    for (translation,), (_, reference) in zip(n_best_lists, pairs, strict=True):
        if len(translation.confidence_features) == 1:
            rows.append([1.0, *translation.confidence_features[0]])
            labels.append(metric.sentence_score(translation.text, [reference]).score / 100)
    return Sample(name, np.array(rows).reshape(-1, 1 + len(COEFFICIENTS)), np.array(labels))


def fit_coefficients(features: FloatArray, labels: FloatArray) -> FloatArray:
    """Return the intercept and coefficients that minimize the regularized cross-entropy."""

    def compute_loss(weights: FloatArray) -> tuple[float, FloatArray]:
        logits, penalized = features @ weights, np.r_[0, weights[1:]]
        loss = np.mean(np.logaddexp(0, logits) - labels * logits)
        gradient = features.T @ (expit(logits) - labels) / len(labels)
        return loss + L2_WEIGHT * penalized @ penalized, gradient + 2 * L2_WEIGHT * penalized

    bounds = [(0 if s > 0 else None, 0 if s < 0 else None) for s in (0, *COEFFICIENT_SIGNS)]
    return minimize(compute_loss, np.zeros(features.shape[1]), jac=True, bounds=bounds).x


def main(
    paths: Annotated[list[Path], typer.Argument(help="Parallel text, as for emt evaluate.")],
    model_paths: Annotated[list[Path], typer.Option("--model", help="May be repeated.")],
) -> None:
    """Print the fitted coefficients, and each set's Spearman correlation with sentence chrF."""
    from emt_model.cli.info import read_summary

    languages = {code: None for path in model_paths for code in read_summary(path)["languages"]}
    samples = [
        sample
        for model_path in model_paths
        for sample in collect_samples(model_path, paths, list(languages))
        if len(sample.labels)
    ]
    if not samples:
        raise UserError("The files have no sentence pair in the languages of any --model.")
    fitted_weights = fit_coefficients(
        np.concatenate([sample.features for sample in samples]),
        np.concatenate([sample.labels for sample in samples]),
    )
    print(f"INTERCEPT = {fitted_weights[0]:.3f}\nCOEFFICIENTS = ConfidenceFeatures(")
    for name, weight in zip(ConfidenceFeatures._fields, fitted_weights[1:], strict=True):
        print(f"    {name}={weight:.3f},")
    print(")\n")
    rows = []
    for label, weights in ("current", [INTERCEPT, *COEFFICIENTS]), ("fitted", fitted_weights):
        for name, features, labels in samples:
            confidences = expit(features @ np.asarray(weights))
            correlation = spearmanr(confidences, labels).statistic if np.ptp(labels) else None
            rows.append([name, label, len(labels), correlation, confidences.mean(), labels.mean()])
    headers = ["Set", "Coefficients", "Sentences", "Spearman", "Confidence", "chrF/100"]
    print(tabulate(rows, headers, floatfmt=".3f"))


if __name__ == "__main__":
    with handle_user_errors():
        typer.run(main)

import pytest
import sacrebleu

from emt_model.evaluation.metrics import CorpusScore, compute_bleu
from emt_model.evaluation.significance import (
    compute_bootstrap_scores,
    compute_confidence_interval,
    run_paired_bootstrap,
)

HYPOTHESIS_LINES = ["die hunde laufen im park", "ein mann sitzt auf der bank ."]
REFERENCE_LINES = ["im park laufen die hunden", "ein mann sitzt auf einer bank ."]
HYPOTHESES = [line.split() for line in HYPOTHESIS_LINES]
REFERENCES = [[line.split()] for line in REFERENCE_LINES]


def test_each_sentence_is_scored_against_its_own_references():
    correct, unrelated = ["a", "dog", "runs", "on", "grass"], ["two", "cats", "sleep", "on", "beds"]
    references = [[unrelated, correct]] * 9 + [[correct]]
    assert compute_bleu([correct] * 10, references) == pytest.approx(100)
    score = CorpusScore("bleu", [correct] * 9 + [unrelated], references)
    low, high = compute_confidence_interval(compute_bootstrap_scores(score))
    assert low < score.value < 95 < high
    assert "tok:none" in score.signature


@pytest.mark.parametrize(
    ("metric_name", "metric_class"), [("ter", sacrebleu.TER), ("chrf", sacrebleu.CHRF)]
)
def test_score_equals_sacrebleu_corpus_score(metric_name, metric_class):
    expected = metric_class().corpus_score(HYPOTHESIS_LINES, [REFERENCE_LINES]).score
    assert CorpusScore(metric_name, HYPOTHESES, REFERENCES).value == pytest.approx(expected)


def test_chrf_counts_an_escaped_character_once():
    hypothesis, reference = ["l&apos;", "homme", "court"], ["l&apos;", "enfant", "court"]
    expected = sacrebleu.CHRF().corpus_score(["l'homme court"], [["l'enfant court"]]).score
    assert CorpusScore("chrf", [hypothesis], [[reference]]).value == pytest.approx(expected)


@pytest.mark.parametrize("metric_name", ["bleu", "chrf", "ter"])
def test_signature_states_that_case_is_ignored(metric_name):
    score = CorpusScore(metric_name, HYPOTHESES, REFERENCES)
    capitalized = [[token.title() for token in tokens] for tokens in HYPOTHESES]
    assert CorpusScore(metric_name, capitalized, REFERENCES).value == score.value
    assert {"case:lc", "input:tokenized"} <= set(score.signature.split("|"))


def test_meteor_matches_stems_if_language_has_stemmer():
    stemmed_score, unstemmed_score = (
        CorpusScore("meteor_nltk", HYPOTHESES, REFERENCES, language) for language in ("de-AT", "ja")
    )
    assert 100 > stemmed_score.value > unstemmed_score.value > 50
    assert "stems:german" in stemmed_score.signature


def test_paired_bootstrap_detects_only_significant_differences():
    correct, wrong = list("abcdef"), list("abcdxy")

    def compute_p_value(first_hypotheses, second_hypotheses):
        first_score = CorpusScore("bleu", first_hypotheses, [[correct]] * 40)
        second_score = CorpusScore("bleu", second_hypotheses, [[correct]] * 40)
        difference = run_paired_bootstrap(
            first_score.value - second_score.value,
            compute_bootstrap_scores(first_score),
            compute_bootstrap_scores(second_score),
        )
        assert difference.low <= difference.value <= difference.high
        return difference.p_value

    assert compute_p_value([correct] * 30 + [wrong] * 10, [correct] * 15 + [wrong] * 25) < 0.01
    assert compute_p_value([correct] * 21 + [wrong] * 19, [wrong] * 20 + [correct] * 20) > 0.5
    assert compute_p_value([correct, wrong] * 20, [correct, wrong] * 20) == 1

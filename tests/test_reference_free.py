"""The reference-free score, on outputs whose ranking is known."""

import pytest

from emt_model.evaluation.reference_free import AdequacyModel, FluencyModel, ReferenceFreeScore

LINKS = {f"{name}{index}": [f"{name.upper()}{index}"] for name in "abc" for index in range(40)}
SOURCES = [[f"a{index}", f"b{index}", f"c{index}"] for index in range(40)]
REFERENCES = [[LINKS[word][0] for word in reversed(tokens)] for tokens in SOURCES]


def compute_score(hypotheses):
    adequacy = AdequacyModel(LINKS, SOURCES, REFERENCES).compute_adequacy(SOURCES, hypotheses)
    fluency = FluencyModel(REFERENCES, REFERENCES).compute_fluency(hypotheses)
    return ReferenceFreeScore(adequacy, fluency)


@pytest.mark.parametrize(
    ("hypotheses", "expected_score"),
    [
        (REFERENCES, (1, 1)),
        (SOURCES, (0, 0)),
        ([REFERENCES[0]] * 40, (0, 1)),
        ([tokens[::-1] for tokens in REFERENCES], (1, 0)),
        ([[]] * 40, (0, 0)),
    ],
    ids=["correct", "copy", "typical caption", "source word order", "empty"],
)
def test_only_adequate_and_fluent_output_scores(hypotheses, expected_score):
    assert compute_score(hypotheses) == pytest.approx(expected_score)


def test_score_decreases_with_the_number_of_wrong_sentences():
    scores = [
        compute_score([REFERENCES[-1]] * count + REFERENCES[count:]).value for count in (0, 10, 30)
    ]
    assert scores[0] > scores[1] > scores[2] > 0

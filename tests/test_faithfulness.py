import pytest

from emt_model.evaluation.faithfulness import compute_faithfulness_scores, derive_function_words


def compute_values(hypotheses, reference_groups, language="en"):
    references = [[line.split() for line in group] for group in reference_groups]
    scores = compute_faithfulness_scores(list(map(str.split, hypotheses)), references, language)
    return {name: round(score.value, 1) for name, score in scores.items()}


@pytest.mark.parametrize(
    ("hypothesis", "reference", "recall", "precision"),
    [
        ("the goats are jumping .", "a goat jumps", 100, 100),
        ("goat goat goat", "a goat on a roof", 50, 33.3),
        ("the baker &apos;s t-shirt", "Baker's T-Shirt", 100, 100),
        ("2 kings", "two king", 100, 100),
        ("bus", "bu", 0, 0),
        ("", "a goat", 0, 0),
    ],
)
def test_english_content_words_are_stemmed_and_clipped(hypothesis, reference, recall, precision):
    expected = {"content_recall": recall, "content_precision": precision}
    assert compute_values([hypothesis], [[reference]], "en-GB") == expected


def test_numbers_and_negations_count_only_references_that_have_one():
    values = compute_values(
        ["six goats", "4 hens without corn", "not two", "a cow"],
        [["five goats"], ["four hens have no corn"], ["two"], ["nothing moves"]],
    )
    assert (values["number_recall"], values["negation_recall"]) == (50, 50)


def test_best_matching_reference_is_used():
    assert compute_values(["a red barn"], [["a goat", "a red barn door"]])["content_recall"] == 66.7


def test_other_languages_derive_function_words_from_the_references():
    references = [[f"एक बकरी{index} खेत{index} घास{index} है ।"] for index in range(12)]
    hypotheses = [f"बकरी{index} ।" for index in range(12)]
    assert derive_function_words(group[0].split() for group in references) == {"एक", "है"}
    expected = {"content_recall": 33.3, "content_precision": 100}
    assert compute_values(hypotheses, references, "hi") == expected
    score = compute_faithfulness_scores([["koza"]], [[["koza"]]], "cs")["content_recall"]
    assert score.value == 100
    assert "0-most-frequent-in-references" in score.signature


def test_function_words_cover_at_most_half_of_a_small_vocabulary():
    assert derive_function_words([["ein", "ein", "roter", "stern"]] * 50) == {"ein"}

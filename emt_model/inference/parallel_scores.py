"""The scores of a `Translator` on parallel text."""

from emt_model.data.corpus import Direction
from emt_model.data.glossary import Glossary
from emt_model.data.parallel import ParallelText
from emt_model.evaluation.faithfulness import compute_faithfulness_scores
from emt_model.evaluation.metrics import CorpusScore, Score
from emt_model.inference.translator import Translator
from emt_model.storage.schema import ScoreRecord
from emt_model.text.tokenizers import get_tokenizer


def list_sentence_pairs(columns: ParallelText, direction: Direction) -> list[tuple[str, str]]:
    """Return the rows of `columns` that have a sentence in both languages of `direction`."""
    sides = (columns.get(language, []) for language in direction)
    return list(filter(all, zip(*sides, strict=False)))


def score_sentence_pairs(
    translator: Translator,
    set_name: str,
    pairs: list[tuple[str, str]],
    direction: Direction,
    glossary: Glossary,
    beam_size: int | None = None,
) -> ScoreRecord:
    """Return the scores of the translations of `pairs`, on lowercased tokens."""
    sources = [source for source, _ in pairs]
    translations = translator.translate(sources, *direction, beam_size=beam_size, glossary=glossary)
    tokenize = get_tokenizer(direction.target).tokenize
    hypotheses = list(map(tokenize, translations))
    references = [[tokenize(reference)] for _, reference in pairs]
    scores: dict[str, Score] = {
        "bleu": CorpusScore("bleu", hypotheses, references),
        "chrf": CorpusScore("chrf", hypotheses, references),
        **compute_faithfulness_scores(hypotheses, references, direction.target),
    }
    return ScoreRecord(
        test_set=set_name,
        direction=str(direction),
        sentence_count=len(pairs),
        values={name: round(score.value, 2) for name, score in scores.items()},
    )

"""The correction of a sentence-initial preposition that a system gave to another noun.

English captions rarely begin with a preposition, so a model of them turns "On a horse sits a child"
into "A horse sits on a child".
"""

from emt_model.inference.target_words import TargetWord
from emt_model.inference.word_lexicon import WordLexicon
from emt_model.text.segments import Segment

ENGLISH_PREPOSITIONS = frozenset(
    {"above", "against", "along", "among", "around", "at", "behind", "below", "beneath", "beside"}
    | {"between", "by", "from", "in", "inside", "near", "on", "outside", "over", "through"}
    | {"under", "underneath", "with"}
)
INVERTING_LANGUAGES = frozenset({"cs", "da", "de", "nb", "nl", "no", "pl", "ru", "sv", "uk"})
"""These often put the subject after such a phrase and the verb. In others, such as Chinese, an
initial phrase usually modifies the next noun, and the system's order is right."""


def correct_initial_preposition(
    words: list[TargetWord], segment: Segment, lexicon: WordLexicon
) -> list[TargetWord]:
    """Return the English `words` with that preposition first, if they begin with its object."""
    if lexicon.target.language != "en" or lexicon.source.language not in INVERTING_LANGUAGES:
        return words
    candidates = lexicon.get_candidates(segment.words[0].token).keys() & ENGLISH_PREPOSITIONS
    positions = [p for p, w in enumerate(words) if w.source_index == 0 and w.token in candidates]
    content_sources = {
        position: word.source_index
        for position, word in enumerate(words)
        if word.source_index >= 0
        and word.token not in ENGLISH_PREPOSITIONS
        and not lexicon.reversed.is_function_word(word.token)
    }
    if not (positions and content_sources):
        return words
    position, first_position = positions[0], min(content_sources)
    is_object_first = 0 < content_sources[first_position] == min(content_sources.values())
    if not (is_object_first and first_position < position < max(content_sources)):
        return words
    return [words[position], *words[:position], *words[position + 1 :]]

"""The dimensions and vocabularies shared by the recurrent systems of Lee et al. (2018)."""

from pydantic import Field

from emt_model.data.corpus import Corpus
from emt_model.systems.neural import NeuralSystem
from emt_model.text.vocabulary import Vocabulary
from emt_model.training.settings import Dimension, MergeCount, Seq2SeqSettings, TokenCount


class RecurrentSettings(Seq2SeqSettings):
    embedding: Dimension = 128
    """The dimension of the token embeddings."""
    hidden: Dimension = 256
    """The dimension of the recurrent hidden state."""
    dropout: float = Field(0.2, ge=0, lt=1)
    min_count: TokenCount = 2
    """A token with fewer occurrences in the training set becomes `<unk>`."""
    merges: MergeCount = 10_000
    """The number of BPE merges."""
    whole_words: list[str] = ["en", "ja", "zh"]
    """The languages that are not segmented by BPE."""


class RecurrentSystem[SettingsT: RecurrentSettings](NeuralSystem[SettingsT]):
    """A system that is built from `Speaker` and `Listener` modules."""

    @classmethod
    def learn_vocabularies(cls, settings: SettingsT, corpus: Corpus) -> dict[str, Vocabulary]:
        vocabularies = {}
        for language, captions in corpus.train.items():
            merge_count = 0 if language.split("-")[0] in settings.whole_words else settings.merges
            vocabularies[language] = Vocabulary.learn(
                captions.tokens, min_count=settings.min_count, merge_count=merge_count
            )
        return vocabularies

    def get_rnn_dimensions(self, language: str) -> tuple[int, int, int, float]:
        """Return the constructor arguments of a `Speaker` or `Listener` of `language`."""
        vocabulary_size, settings = len(self.vocabularies[language]), self.settings
        return vocabulary_size, settings.embedding, settings.hidden, settings.dropout

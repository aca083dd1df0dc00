"""The nearest-neighbor baseline of Lee et al. (2018).

The translation is a caption of the training image most similar to the source sentence's image.
"""

import zlib
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from emt_model.data.corpus import Captions, Corpus, Direction
from emt_model.inference.decoding_options import DEFAULT_OPTIONS, DecodingOptions
from emt_model.inference.translation import Translation
from emt_model.nn.layers import KeyedModuleDict
from emt_model.systems.base import System
from emt_model.systems.inputs import AcceptedInputs
from emt_model.text.vocabulary import PAD, Tokens, Vocabulary
from emt_model.training.settings import SystemSettings

QUERY_BATCH_SIZE = 256
"""Query images per matrix product, which bounds the size of the similarity matrix."""


class CaptionIndex(nn.Module):
    """The training images of one language and their captions."""

    features: Tensor
    """Unit-norm image features (images, feature_dim), in float16."""
    captions: Tensor
    """Padded token ids (captions, max_length)."""
    feature_indices: Tensor
    """Each caption's row in `features`."""

    def __init__(self) -> None:
        super().__init__()
        for name in ("features", "captions", "feature_indices"):
            self.register_buffer(name, torch.zeros(0))

    def set_captions(self, captions: Captions, features: Tensor, vocabulary: Vocabulary) -> None:
        """Store `captions` and the rows of the corpus's `features` that they refer to."""
        corpus_indices = torch.tensor(captions.feature_indices)
        unique_indices, self.feature_indices = corpus_indices.unique(return_inverse=True)
        self.features = F.normalize(features[unique_indices].float()).half()
        token_ids = [
            torch.tensor(vocabulary.encode(tokens), dtype=torch.int32) for tokens in captions.tokens
        ]
        self.captions = pad_sequence(token_ids, batch_first=True, padding_value=PAD)
        self.to(features.device)

    def select_caption(self, feature_index: int, source_tokens: Tokens) -> list[int]:
        """Return the token ids of one caption of the image at `feature_index`.

        A hash of `source_tokens` selects it, so the result is deterministic and all captions of the
        image are equally likely.
        """
        captions = self.captions[self.feature_indices == feature_index]
        token_ids = captions[zlib.crc32(" ".join(source_tokens).encode()) % len(captions)]
        return token_ids[token_ids != PAD].tolist()


class NearestNeighbor(System[SystemSettings]):
    settings_class = SystemSettings

    def __init__(
        self, settings: SystemSettings, vocabularies: dict[str, Vocabulary], feature_dim: int
    ):
        super().__init__(settings, vocabularies, feature_dim)
        self.caption_indexes = KeyedModuleDict(
            {language: CaptionIndex() for language in vocabularies}
        )

    @classmethod
    def declare_inputs(cls, settings: SystemSettings) -> AcceptedInputs:
        return AcceptedInputs(source_images="required")

    @classmethod
    def learn_vocabularies(cls, settings: SystemSettings, corpus: Corpus) -> dict[str, Vocabulary]:
        """Return vocabularies with every word, because the model stores whole captions."""
        return {
            language: Vocabulary.learn(captions.tokens, keep_singletons=True)
            for language, captions in corpus.train.items()
        }

    def prepare(self, corpus: Corpus) -> None:
        for language, captions in corpus.train.items():
            self.caption_indexes[language].set_captions(
                captions.select_with_images(), corpus.features, self.vocabularies[language]
            )

    def translate(
        self,
        sentences: Sequence[Tokens],
        direction: Direction,
        image_features: Tensor | None = None,
        options: DecodingOptions = DEFAULT_OPTIONS,
    ) -> list[list[Translation]]:
        assert image_features is not None
        caption_index = self.caption_indexes[direction.target]
        decode = self.vocabularies[direction.target].decode
        indexed_features = caption_index.features.float()
        neighbor_count = min(options.n_best, len(indexed_features))

        query_batches = F.normalize(image_features.to(indexed_features)).split(QUERY_BATCH_SIZE)
        results = [(queries @ indexed_features.T).topk(neighbor_count) for queries in query_batches]
        cosines = torch.cat([result.values for result in results]).tolist()
        neighbor_indices = torch.cat([result.indices for result in results]).tolist()
        return [
            [
                Translation.from_score(
                    decode(caption_index.select_caption(index, source_tokens)), cosine - 1
                )
                for cosine, index in zip(*neighbors, strict=True)
            ]
            for source_tokens, *neighbors in zip(sentences, cosines, neighbor_indices, strict=True)
        ]

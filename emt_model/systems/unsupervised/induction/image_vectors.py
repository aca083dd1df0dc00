"""Image vectors for lexicon induction and mining: backbone features after partial PCA whitening."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from emt_model.data.corpus import MISSING_INDEX, Corpus

IMAGE_VECTOR_DIM = 256
"""The number of principal components. The others have little variance and add computation."""
MAX_PCA_SAMPLE_SIZE = 20_000
"""Enough images to estimate the covariance. It bounds time and memory on a large corpus."""
WHITENING_EXPONENT = 0.35
"""Below the 0.5 of full whitening, which would amplify the noise in the weakest components."""
MIN_RELATIVE_VARIANCE, MIN_VARIANCE = 1e-6, 1e-12
"""Lower bounds on a component's variance, which keep the scale finite if the rank is deficient."""
PROJECTION_BATCH_SIZE = 8192
"""Bounds the memory of the features' float32 copy."""


def compute_image_vectors(corpus: Corpus) -> Tensor:
    """Return a vector for each row of `corpus.features`, on the CPU.

    The principal components and the mean are estimated on the training images only. Without
    any, the vectors are zero.
    """
    features = corpus.features.cpu()
    indices = np.concatenate([captions.feature_indices for captions in corpus.train.values()])
    indices = np.setdiff1d(indices, MISSING_INDEX)
    if not indices.size:
        return torch.zeros(len(features), 1)
    sample_indices = torch.tensor(indices[:: 1 + len(indices) // MAX_PCA_SAMPLE_SIZE])

    sample = _apply_signed_sqrt(features[sample_indices])
    mean = sample.mean(0)
    variances, components = torch.linalg.eigh((sample - mean).T @ (sample - mean))
    min_variance = MIN_RELATIVE_VARIANCE * variances[-1] + MIN_VARIANCE
    scales = variances[-IMAGE_VECTOR_DIM:].clamp(min=min_variance) ** -WHITENING_EXPONENT
    projection = components[:, -IMAGE_VECTOR_DIM:] * scales
    vectors = torch.cat(
        [
            F.normalize((_apply_signed_sqrt(batch) - mean) @ projection)
            for batch in features.split(PROJECTION_BATCH_SIZE)
        ]
    )
    return vectors - vectors[sample_indices].mean(0)


def _apply_signed_sqrt(features: Tensor) -> Tensor:
    return features.float().sign() * features.float().abs().sqrt()

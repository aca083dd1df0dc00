"""The upper limits of a stored model's sizes, other than the system's settings."""

MAX_BEAM_SIZE = 1000
"""Far above any useful size. A sentence's beam must fit in one batch."""
MAX_SCORE_WEIGHT = 100
"""The limit of a length reward or a coverage penalty, in nats. Useful values are below 2."""
MAX_LENGTH_PENALTY = 10
"""The limit of the exponent of length normalization. Useful values are below 2."""
MAX_LENGTH_RATIO = 100
"""Target tokens per source token. It bounds the number of decoding steps."""
MAX_FEATURE_DIM = 2**18
"""Above an unpooled ResNet feature map, which has 100,352 values."""
MAX_IMAGE_SIZE = 1024
"""The side of the backbone's input crop, in pixels."""
MAX_ARCHIVED_WEIGHTS_BYTES = 4 * 10**9
"""Of the weights in a .zip file, after extraction. That is a billion parameters."""
MAX_ARCHIVED_TEXT_BYTES = 256 * 10**6
"""Of each other file in a .zip file. A glossary of 150,000 rows takes about 4 MB."""

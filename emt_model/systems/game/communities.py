"""Multilingual communities (Lee et al. 2018, section 6).

The training images are divided into partitions 0 and 1, and each direction plays on one of them.
"""

from itertools import combinations
from typing import Literal

from emt_model.data.corpus import Direction

type Community = Literal["disjoint", "single", "fair", "full"]


def assign_partitions(languages: list[str], community: Community) -> dict[Direction, int]:
    """Return the partition of the images that the source describes in each direction.

    A direction and its reverse always get opposite partitions. The values of `community` are:

    disjoint  All languages play. Each has its own images, so the partitions have no effect.
    single    Only the first two languages play.
    fair      The first two languages keep their partitions in every game, so they train on the
              same captions as in `single`.
    full      Every language describes both partitions.

    >>> partitions = assign_partitions(["en", "de", "fr"], "full")
    >>> [str(direction) for direction in partitions if partitions[direction] == 0]
    ['en-de', 'fr-en', 'de-fr']
    >>> partitions = assign_partitions(["en", "de", "fr"], "fair")
    >>> [str(direction) for direction in partitions if partitions[direction] == 0]
    ['en-de', 'en-fr', 'fr-de']
    """
    partition_by_direction = {}
    language_count = 2 if community == "single" else len(languages)
    for source_index, target_index in combinations(range(language_count), 2):
        if community == "fair" and source_index < 2:
            partition_id = source_index
        else:
            partition_id = (target_index - source_index + 1) % 2
        direction = Direction(languages[source_index], languages[target_index])
        partition_by_direction[direction] = partition_id
        partition_by_direction[direction.reversed] = 1 - partition_id
    return partition_by_direction

"""The registry of systems. A system's module is imported only when the system is used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from emt_model.errors import UserError, format_suggestion

if TYPE_CHECKING:
    from emt_model.systems.base import System

SYSTEMS = {
    "agents": "game.agents.Agents",
    "aligned_nmt": "seq2seq.aligned_nmt.AlignedNmt",
    "lexicon": "unsupervised.lexicon.Lexicon",
    "nakayama": "game.nakayama.Nakayama",
    "nearest_neighbor": "retrieval.nearest_neighbor.NearestNeighbor",
    "neighbor_nmt": "seq2seq.neighbor_nmt.NeighborNmt",
    "osu_image": "seq2seq.osu_image.OsuImage",
    "osu_text": "seq2seq.osu_text.OsuText",
    "roundtrip": "unsupervised.roundtrip.Roundtrip",
    "transformer": "seq2seq.transformer.Transformer",
}
"""The class of each system, as a path relative to this package.

A class name alone refers to the module that is named after the system.
"""
WORD_SYSTEMS = {
    "word_agents": "game.word_agents.WordAgents",
    "word_neighbors": "retrieval.word_neighbors.WordNeighbors",
}
WORD_LEVEL_VARIANTS = {"agents": "word_agents", "nearest_neighbor": "word_neighbors"}
"""The system that a name selects on a corpus of single words."""


def get_system_class(name: str) -> "type[System[Any]]":
    """Import and return the class that is registered as `name`."""
    class_paths = SYSTEMS | WORD_SYSTEMS
    if name not in class_paths:
        raise UserError(f"There is no system {name!r}. {format_suggestion(name, SYSTEMS)}")
    module_name, _, class_name = class_paths[name].rpartition(".")
    return getattr(import_module(f"{__name__}.{module_name or name}"), class_name)

"""Names that the evaluate stage writes among the scores and the report stage reads."""

EVIDENCE_PREFIX = "evidence_"
"""Precedes the name of each input besides captioned images, whose size is the value."""

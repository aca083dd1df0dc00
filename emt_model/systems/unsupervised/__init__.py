"""Lexicon induction and back-translation."""

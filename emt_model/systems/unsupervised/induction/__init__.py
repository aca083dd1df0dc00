"""Bilingual lexicon induction from images and monolingual text."""

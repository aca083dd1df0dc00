"""Character classes for the `regex` package that group writing systems by their spacing."""

IDEOGRAPHIC = r"[\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\u30fb\u30fc\uff00-\uff9f]"
"""Chinese and Japanese, which use no spaces, and their punctuation."""
PHRASE_SPACED = r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
"""Scripts in which a space separates phrases, not words."""
SPACED_WORD_CHARACTER = rf"[^\W{IDEOGRAPHIC[1:-1]}{PHRASE_SPACED[1:-1]}]"
"""A word character of any script that separates words with spaces."""

"""Export of the dictionary as CSV that is safe to open in a spreadsheet."""

import csv
import html
import io
from collections.abc import Iterable

from emt_model.data.corpus import Direction
from emt_model.data.glossary import CHECKSUM_COLUMN, DIRECTED_COLUMNS, compute_row_checksum
from emt_model.data.spreadsheet_cells import escape_formula
from emt_model.systems.unsupervised.dictionary import Dictionary


def format_csv_lines(dictionary: Dictionary, directions: Iterable[Direction]) -> list[str]:
    """Return a header and one line for each translation, the most frequent word first."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow([*DIRECTED_COLUMNS, "confidence", "count", CHECKSUM_COLUMN])
    for direction in directions:
        vocabulary = dictionary.vocabularies[direction.source]
        for word, translations in dictionary.get_translation_table(direction).items():
            word_count = vocabulary.counts[vocabulary.token_to_id[word]]
            for translation, confidence in translations:
                texts = html.unescape(word), html.unescape(translation)
                cells = *direction, *map(escape_formula, texts), f"{confidence:.3f}", word_count
                writer.writerow([*cells, compute_row_checksum(*texts)])
    return buffer.getvalue().split("\n")[:-1]

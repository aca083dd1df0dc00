"""`emt dictionary`."""

from emt_model.cli.parameters import (
    ModelDirectory,
    OutputPath,
    SourceFilter,
    TargetFilter,
    list_model_files,
)
from emt_model.cli.streams import check_output_path, open_line_writer
from emt_model.errors import UserError


def export_dictionary(
    model_directory: ModelDirectory,
    source: SourceFilter = None,
    target: TargetFilter = None,
    output_path: OutputPath = None,
) -> None:
    """Export the dictionary of a lexicon or roundtrip model as CSV, to edit as a glossary."""
    from emt_model.inference.translator import Translator
    from emt_model.systems.unsupervised.dictionary import Dictionary
    from emt_model.systems.unsupervised.dictionary_export import format_csv_lines

    check_output_path(output_path, list_model_files(model_directory))
    translator = Translator.load(model_directory)
    system = translator.model.system
    if not isinstance(dictionary := getattr(system, "dictionary", None), Dictionary):
        raise UserError(f"{translator.model.name} has no dictionary; lexicon and roundtrip do.")
    directions = translator.select_directions(source, target)
    # Excel reads a CSV file as UTF-8 only if it starts with a byte order mark.
    with open_line_writer(output_path, byte_order_mark=True) as write_lines:
        write_lines(format_csv_lines(dictionary, directions))

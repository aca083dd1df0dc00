"""`emt tokenize`."""

from typing import Annotated

from typer import Option

from emt_model.cli.parameters import InputPaths, OutputPath
from emt_model.cli.streams import (
    STANDARD_STREAM,
    check_output_path,
    open_line_writer,
    read_line_blocks,
)


def tokenize(
    language: Annotated[str, Option("--lang", help="The language of the input.")],
    input_paths: InputPaths = None,
    output_path: OutputPath = None,
) -> None:
    """Split text into the lowercased tokens that the pipeline uses."""
    from emt_model.inference.documents import check_not_binary
    from emt_model.text.tokenizers import get_tokenizer

    input_paths = input_paths or [STANDARD_STREAM]
    check_output_path(output_path, input_paths)
    tokenizer = get_tokenizer(language)
    with open_line_writer(output_path) as write_lines:
        for lines in read_line_blocks(input_paths, f"{language}> ", check_head=check_not_binary):
            write_lines(" ".join(tokenizer.tokenize(line)) for line in lines)

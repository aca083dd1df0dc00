"""A corpus without captions, whose rows come from `data.parallel` and `data.monolingual`."""

from emt_model.data.caption_rows import MAX_CAPTION_CHARACTERS
from emt_model.data.monolingual import read_monolingual_text
from emt_model.data.parallel import read_parallel_sets
from emt_model.data.report import ValidationReport
from emt_model.errors import UserError
from pipeline.corpora.base import Caption, Request
from pipeline.support.paths import resolve_user_path


def read_text_rows(request: Request, report: ValidationReport) -> list[Caption]:
    """Return an unsplit row without an image for each sentence, so that some are held out."""
    if not (languages := request.languages):
        raise UserError("Without data.captions, params.yaml must set languages, such as [en, de].")
    parallel_sets = read_parallel_sets(map(resolve_user_path, request.parallel), languages, report)
    rows = [
        Caption("", language, line, pair=f"{name} {number}", location=f"{name}, sentence {number}")
        for name, columns in parallel_sets.items()
        for language, lines in columns.items()
        for number, line in enumerate(lines, 1)
        if 0 < len(line) <= MAX_CAPTION_CHARACTERS
    ]
    sentences = read_monolingual_text(
        map(resolve_user_path, request.monolingual), languages, report
    )
    rows += [Caption("", language, line) for language, lines in sentences.items() for line in lines]
    report.errors["Missing languages"] = [
        f"languages includes {language}, but data.parallel and data.monolingual have no text in it."
        for language in sorted(set(languages) - {row.lang for row in rows})
    ]
    return rows

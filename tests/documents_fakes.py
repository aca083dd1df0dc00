"""Fake translators for the tests of documents."""

import re

from emt_model.inference.documents import translate_document

TAG_PATTERN = re.compile(r"(</?g\d+>|<x\d+/>)")


def convert_to_upper(text):
    parts = TAG_PATTERN.split(text)
    return "".join(part if index % 2 else part.upper() for index, part in enumerate(parts))


def reverse_words(text):
    """Return `text` in uppercase, with its words and tags in reverse order."""
    tokens = re.findall(r"</?g\d+>|<x\d+/>| |[^ <]+|<", convert_to_upper(text))
    return "".join(
        re.sub(r"^<(/?)g", lambda match: "<g" if match[1] else "</g", token)
        for token in reversed(tokens)
    )


class FakeTranslator:
    """Applies `convert` to each segment, and records the calls."""

    def __init__(self, convert=convert_to_upper):
        self.convert = convert
        self.calls = []

    def __call__(self, segments):
        assert not any(re.search(r"[\r\n\t]", segment) for segment in segments)
        self.calls.append(segments)
        return [self.convert(segment) for segment in segments]

    @property
    def segments(self):
        return [segment for call in self.calls for segment in call]


def translate_bytes(content, file_name, translator=None, target="de", **options):
    translate = translator or FakeTranslator()
    return translate_document(
        content, file_name, source="en", target=target, translate=translate, **options
    )


def translate_string(text, file_name, translator=None, **options):
    return translate_bytes(text.encode(), file_name, translator, **options).decode()

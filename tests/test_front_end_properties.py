"""Seeded property tests of the text front end."""

import random
import re
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted_translators import WORDS, build_translator, drop_numbers, reverse_words

from emt_model.text import tokenizers
from emt_model.text.sentence_splitting import MAX_SENTENCE_TOKENS


def shuffle_words(pairs):
    rng = random.Random(len(pairs))
    return rng.choices(pairs, k=len(pairs))  # also drops and repeats words


TRANSLATORS = st.sampled_from(
    [
        build_translator(reverse_words),
        build_translator(shuffle_words),
        build_translator(drop_numbers),
        build_translator(drop_numbers, has_alignment=False),
    ]
)
DIRECTIONS = st.sampled_from([("en", "de"), ("de", "zh"), ("zh", "en"), ("ar", "tr"), ("tr", "ar")])
FRAGMENTS = st.sampled_from(
    [
        *WORDS["en"][:8], *WORDS["de"][:5], *WORDS["zh"][:4], *WORDS["ar"][:4], *"\"'“”„«»()*¿",
        *".,!?。:-…", " ", " ", " ", ". ", "Dr. ", "Quay", "7", "five", "n't", "&amp;", "&nbsp;",
        "\xad", "\u0301", "🎈", "ǂ", "▁", "\ufffc", "ไก่",
    ]
)  # fmt: skip
PROSE = st.lists(FRAGMENTS, max_size=14).map("".join)
PROTECTED_SPANS = [
    "https://example.net/A_(b)?c=1&d=%20", "Li.Na+x@example.net", "23:59:01", "2031-02-03", "5/8",
    "%2$d", "%(count)s", "{{user.id}}", "${HOME}", "R&D", "#Q4_plan", "🇰🇪", "👩🏾‍🚒", "`x = 1`",
    "C:\\Temp\\a.txt", "report_v2.pdf",
]  # fmt: skip
MANY_EXAMPLES = settings(max_examples=150)


@MANY_EXAMPLES
@given(TRANSLATORS, DIRECTIONS, st.lists(st.sampled_from(PROTECTED_SPANS), unique=True), st.data())
def test_protected_spans_appear_exactly_once(translator, direction, spans, data):
    line = data.draw(PROSE) + "".join(f" {span} {data.draw(PROSE)}" for span in spans)
    (text,) = translator.translate([line], *direction)
    assert [text.count(span) for span in spans] == [1] * len(spans)


@MANY_EXAMPLES
@given(TRANSLATORS, DIRECTIONS, st.lists(st.tuples(st.sampled_from("\t\n\r"), PROSE), max_size=5))
def test_each_cell_is_translated_alone(translator, direction, cells):
    line = "".join(f"{separator}  - {cell}" for separator, cell in cells)
    texts = translator.translate([f"- {cell}" for _, cell in cells], *direction)
    assert all(text.startswith("- ") for text in texts)
    expected = "".join(f"{cell[0]}  {text}" for cell, text in zip(cells, texts, strict=True))
    assert translator.translate([line], *direction) == [expected]


TAGGED_TEXT = st.recursive(
    PROSE | st.just("<x/>"),
    lambda children: st.lists(children, max_size=3).map(lambda parts: f"<g>{''.join(parts)}</g>"),
    max_leaves=8,
)


@MANY_EXAMPLES
@given(TRANSLATORS, DIRECTIONS, st.lists(TAGGED_TEXT, max_size=3).map("".join))
def test_tags_appear_exactly_once_and_keep_their_parents(translator, direction, template):
    stack, tag_ids = [], iter(range(1000))

    def number_tag(match):
        if match[0] == "<g>":
            stack.append(next(tag_ids))
            return f"<g{stack[-1]}>"
        return f"</g{stack.pop()}>" if match[0] == "</g>" else f"<x{next(tag_ids)}/>"

    def list_ancestors(text):
        open_names, ancestors = [], []
        for slash, name, void in re.findall(r"<(/?)([gx]\d+)(/?)>", text):
            if slash:
                assert open_names.pop() == name
            else:
                ancestors.append((name, tuple(open_names)))
                open_names += [] if void else [name]
        assert not open_names
        return sorted(ancestors)

    line = re.sub("</?g>|<x/>", number_tag, template)
    assert list_ancestors(translator.translate([line], *direction)[0]) == list_ancestors(line)


SENTENCES = st.builds(
    lambda start, words, end: f"{start} {' '.join(words)}{end}",
    st.sampled_from(["The", "Dr. Quay", "3 goats", "The (green)"]),
    st.lists(st.sampled_from([*WORDS["en"][2:], "9:15", '"sign"', "five"]), min_size=1, max_size=8),
    st.sampled_from([".", "!", "?", " up.", " DVD.", ' "up."', " a.org."]),
)


@MANY_EXAMPLES
@given(TRANSLATORS, st.lists(SENTENCES, max_size=5))
def test_paragraph_equals_its_sentences(translator, sentences):
    expected = " ".join(translator.translate(sentences, "en", "de"))
    assert translator.translate([" ".join(sentences)], "en", "de") == [expected]


@MANY_EXAMPLES
@given(TRANSLATORS, DIRECTIONS, st.lists(st.text() | PROSE | TAGGED_TEXT, max_size=4).map("".join))
def test_any_text_gives_ordered_spans_within_both_texts(translator, direction, line):
    (translation,) = translator.translate_detailed([line], *direction)[0]
    offsets = [offset for word in translation.words for offset in word.span]
    assert sorted([0, *offsets, len(translation.text)]) == [0, *offsets, len(translation.text)]
    assert all(0 <= w.span.start <= w.span.end <= len(line) for w in translation.source_words)


REPEATED_UNITS = ["The goat eats. ", "goat ", "(a ", "<b>a ", "a</b> ", "9:15 a ", '"a" ', "Quay "]


@pytest.mark.parametrize("unit", [*REPEATED_UNITS, "two a ", "a🎈", "a\t", "é", "a.", "\u0301"])
def test_executed_line_count_is_linear(unit):
    translator = build_translator()

    def count_executed_lines(repetition_count):
        line_count = 0

        def trace_line(frame, event, argument):
            nonlocal line_count
            line_count += 1
            return trace_line

        previous_trace = sys.gettrace()
        sys.settrace(trace_line)
        try:
            translator.translate(["He " + unit * repetition_count], "en", "de")
        finally:
            sys.settrace(previous_trace)
        return line_count

    count_executed_lines(120)  # fills the caches
    # Quadratic work would grow by a factor of 16.
    assert count_executed_lines(480) < 6 * count_executed_lines(120)
    assert max(map(len, translator.model.system.inputs)) <= MAX_SENTENCE_TOKENS + 1


@pytest.mark.parametrize("language", ["en", "ja", "zh", "th"])
@pytest.mark.parametrize("unit", ["猫 4、", "ก", "xy", ".", "a ."])
def test_segmenter_gets_bounded_input_and_keeps_every_character(language, unit, monkeypatch):
    tokenizer, lengths = tokenizers.get_tokenizer(language), [0]
    segment_text = tokenizer._segment_text
    monkeypatch.setattr(
        tokenizer, "_segment_text", lambda text: lengths.append(len(text)) or segment_text(text)
    )
    text = unit * (2100 // len(unit))
    assert "".join(tokenizer.tokenize(text)) == text.replace(" ", "")
    assert max(lengths) <= tokenizers.MAX_CHUNK_LENGTH

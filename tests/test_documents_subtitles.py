"""SRT and WebVTT."""

import pytest
from documents_fakes import FakeTranslator, translate_string

from emt_model.errors import UserError


def build_srt(*texts, gap=0):
    return "\n".join(
        f"{index + 1}\n00:00:{index * (2 + gap):02},000 --> 00:00:{index * (2 + gap) + 2:02},000\n"
        f"{text}\n"
        for index, text in enumerate(texts)
    )


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
def test_srt_changes_only_the_text(line_ending):
    template = (
        "\ufeff\n7\n00:00:01,000 --> 00:00:02,500  X1:10 X2:20\n{{\\an8}}<i>{}\n{}</i> \n\n\n"
        "8\n00:00:03.000 --> 00:00:04.000\n\n"
        '9\n00:00:05,000 --> 00:00:06,000\n- <font color="#ff0000">{}</font>\n- {}\n'
        "10\n00:00:07,000 --> 00:00:08,000\n♪ {} ♪\n\n11\n00:00:09,000 --> 00:00:10,000\n1984"
    ).replace("\n", line_ending)
    texts = ["A goat climbs", "the wall.", "Look", "Where?", "La la"]
    translator = FakeTranslator()
    result = translate_string(template.format(*texts), "a.srt", translator)
    assert result == template.format(*map(str.upper, texts))
    assert translator.calls == [["A goat climbs the wall.", "Look", "Where?", "La la"]]


def test_vtt_changes_only_the_text():
    template = (
        "WEBVTT - title\nKind: captions\n\nSTYLE\n::cue {{ color: red }}\n\nNOTE a comment\n\n"
        "intro\n00:01.000 --> 00:02.000 line:0 align:start\n<v Ann>{} &amp; <c.big>{}</c>\n\n"
        "00:02.000 --> 00:03.000\n\nNOTE more\n\n"
        "00:03.000 --> 00:04.000\n<v Bo>{} <00:03.500>{}</v>\n"
    )
    texts = ["salt", "pepper", "a goat", "eats"]
    assert translate_string(template.format(*texts), "a.vtt") == template.format(
        *map(str.upper, texts)
    )


def test_sentence_that_spans_cues_is_translated_whole():
    translator = FakeTranslator(lambda _: "Eine Ziege <g1>klettert auf die</g1> hohe Mauer.")
    result = translate_string(build_srt("A goat <b>climbs</b>", "the wall."), "a.srt", translator)
    assert translator.segments == ["A goat <g1>climbs</g1> the wall."]
    assert result == build_srt("Eine Ziege <b>klettert auf die</b>", "hohe Mauer.")


def test_pair_that_spans_cues_is_closed_in_each():
    translator = FakeTranslator(lambda _: "x <g1>aaaa bbbb</g1> y")
    result = translate_string(build_srt("A <b>big</b> goat", "eats grass."), "a.srt", translator)
    assert result == build_srt("x <b>aaaa</b>", "<b>bbbb</b> y")


@pytest.mark.parametrize(
    ("texts", "gap"),
    [
        (["A goat eats.", "a cow sleeps."], 0),
        (["A goat eats", "A cow sleeps"], 0),
        (["A goat", "- eats."], 0),
        (["A goat", "eats."], 5),
    ],
)
def test_separate_sentences_are_not_joined(texts, gap):
    translator = FakeTranslator()
    translate_string(build_srt(*texts, gap=gap), "a.srt", translator)
    assert len(translator.segments) == 2


def test_short_translation_leaves_no_empty_cue_or_line():
    result = translate_string(
        build_srt("A small\ngoat", "eats\ngrass."), "a.srt", FakeTranslator(lambda _: "Ziege.")
    )
    assert result == build_srt("Ziege.", "Ziege.")


def test_translation_without_spaces_is_divided_between_cues():
    translator = FakeTranslator(lambda _: "ヤギが草を食べる。")
    result = translate_string(build_srt("A goat", "eats it."), "a.srt", translator)
    assert result == build_srt("ヤギが草", "を食べる。")


def test_markup_in_a_translation_stays_text():
    translator = FakeTranslator(lambda _: "<b>a</b> & {\\an8}\n\n00:01.000 --> 00:02.000")
    assert translate_string(build_srt("goat"), "a.srt", translator) == build_srt(
        "<\u2060b>a<\u2060/b> & {\u2060\\an8} 00:01.000 --\u2060> 00:02.000"
    )
    header = "WEBVTT\n\n00:01.000 --> 00:02.000\n"
    assert translate_string(f"{header}goat\n", "a.vtt", translator) == (
        f"{header}&lt;b&gt;a&lt;/b&gt; &amp; {{\\an8}} 00:01.000 --&gt; 00:02.000\n"
    )


@pytest.mark.parametrize(
    ("file_name", "text", "line_number"),
    [
        ("a.srt", "\nA goat eats.\n", 2),
        ("a.srt", build_srt("a") + "\n2\n00:00:03,000 -> 00:00:04,000\nb\n", 6),
        ("a.srt", build_srt("a") + "\n2\n00:00:03,000 --> soon\nb\n", 5),
        ("a.vtt", build_srt("a"), 1),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\na\n\nb\n", 6),
    ],
)
def test_malformed_file_names_the_line(file_name, text, line_number):
    with pytest.raises(UserError, match=f"{file_name}, line {line_number}: "):
        translate_string(text, file_name)

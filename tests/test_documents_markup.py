"""HTML and Markdown."""

import html
import re

import pytest
from documents_fakes import FakeTranslator, reverse_words, translate_string
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)

HTML_PAGE = """\ufeff<!DOCTYPE html>
<html lang=en><head><title>«Goats» &amp; «cows»</title>
<style>p > b { color: red }</style><script>if (a < b) write("<p>text</p>")</script></head>
<body><!-- a comment --><nav><a href="/">«Home»</a> | <a href='/a?b&amp;c'>«About»</a></nav>
<P CLASS=x>«A» <B>«brown»</B> «goat»
    «eats» <code>grass <i>now</i></code>&nbsp;<img src=a.png alt="a goat">.
<p translate="no">Brand <b>name</b>
<p>«Opening hours»<br/>«We open at» {{ time }}.</p>
<pre>keep  this</pre><ul><li>«One»<li class="notranslate">Two<li>«Three» &lt;b&gt;</ul>
<div><span translate=no>Name</div><p>&copy; 2020</p>«End»
"""
MARKDOWN_PAGE = """\ufeff---
title: Goats
---
# «Gäste» {#guests} #

«Setext»
======

> «A» **«brown»** «goat eats» `grass` «near»
> «the» [«old» _«barn»_](a_b.md "title") «and» [«shed»][ref].[^1]

- [ ] «One» ![a goat](a.png)
  1) «Two» <kbd>Ctrl</kbd> <b>«three»</b> \\* https://example.org/a_b_ <http://example.org>

«First line»\\
«Second line» $x_i$ :smile: [[Page]]

| «Name» | «Size» \\| «age» |
|:--|--:|
| ~~«Kid»~~ | 3 |

```python
print("code")
```

    indented code

<div align="center">
  <b>«Löwe»</b> «here»
</div>

> [!NOTE]
> «Careful»

!!! note

[ref]: http://example.org "Title"
[^1]: «A note.»
"""


def remove_spaces(text):
    return "".join(text.split())


def fill_template(template, convert):
    return re.sub("«(.*?)»", lambda match: convert(match[1]), template)


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("file_name", "template"), [("a.html", HTML_PAGE), ("a.md", MARKDOWN_PAGE)], ids=["html", "md"]
)
def test_only_the_text_changes(file_name, template, line_ending):
    template = template.replace("\n", line_ending)
    source = fill_template(template, str)
    assert translate_string(source, file_name) == fill_template(template, str.upper)
    assert translate_string(source, file_name, FakeTranslator(str)) == source


@pytest.mark.parametrize(
    ("file_name", "text", "expected"),
    [
        ("a.html", "<p>A <b>big </b>goat\n eats<br>hay.</p>", ["A <g1>big</g1> goat eats hay."]),
        ("a.html", "<p><b>Hours</b><br>We open.</p>", ["Hours", "We open."]),
        ("a.html", "<a>Home</a> <a>About</a>", ["Home", "About"]),
        ("a.html", "a &lt;g1&gt; goat", ["a <x1/> goat"]),
        ("a.md", "- A *big*\n  goat `x` eats.", ["A <g1>big</g1> goat <x2/> eats."]),
    ],
)
def test_segments_are_whole_sentences(file_name, text, expected):
    translator = FakeTranslator()
    translate_string(text, file_name, translator)
    assert translator.segments == expected


def test_markup_follows_its_words():
    translator = FakeTranslator(reverse_words)
    assert translate_string("<a href=x>big</a> goat", "a.html", translator) == (
        "GOAT <a href=x>BIG</a>"
    )
    assert translate_string("[big](x) *goat*", "a.md", translator) == "*GOAT* [BIG](x)"


def test_page_with_a_legacy_charset_gets_character_references():
    head = '<meta charset="iso-8859-1">'
    result = translate_string(f"{head}<p>girl", "a.html", FakeTranslator(lambda _: "Mädchen"))
    assert result == f"{head}<p>M&#228;dchen"


def test_shortcut_link_keeps_its_label():
    result = translate_string("a [goat] or [goat][] b\n\n[goat]: x\n", "a.md")
    assert result == "A [GOAT][goat] OR [GOAT][goat] B\n\n[goat]: x\n"


def test_emphasis_that_delimiters_cannot_express_becomes_html():
    translator = FakeTranslator(lambda _: "x<g1>(y)</g1>z")
    assert translate_string("a **b** c", "a.md", translator) == "x<strong>(y)</strong>z"


SYNTAX = [
    *"\\`*_[]()<>|~$#!&-+=:{} ",
    "1.",
    "&amp;",
    "<b>",
    "<g1>",
    "</p>",
    "<!--",
    "a",
    "ü",
    "---",
]
translations = st.lists(st.sampled_from(SYNTAX), min_size=1, max_size=12).map("".join)


@seeded
@given(translations.filter(str.strip))
def test_html_syntax_in_a_translation_stays_text(translation):
    result = translate_string("<p>goat</p>", "a.html", FakeTranslator(lambda _: translation))
    assert "<" not in result[3:-4]
    assert remove_spaces(html.unescape(result[3:-4])) == remove_spaces(translation)


@seeded
@given(
    translations.filter(str.strip),
    st.sampled_from(
        ["goat", "# goat", "- goat\n  goat", "> goat\n> goat", "|goat|\n|-|", "[goat](x)"]
    ),
)
def test_markdown_syntax_in_a_translation_stays_text(translation, source):
    result = translate_string(source, "a.md", FakeTranslator(lambda _: translation))
    rendered, tag_pattern = MARKDOWN.render(result), re.compile("<[^<>]*>")
    assert tag_pattern.findall(rendered) == tag_pattern.findall(MARKDOWN.render(source))
    assert remove_spaces(html.unescape(tag_pattern.sub("", rendered))) == remove_spaces(translation)


@seeded
@given(
    st.lists(
        st.sampled_from(
            ["goat", "é.", "*a b*", "**c**", "~~d~~", "`e`", "[f *g*](h)", "\\*", "1.", "<u>i</u>"]
        ),
        min_size=1,
        max_size=8,
    ),
    st.sampled_from([" ", "\nj ", ", "]),
)
def test_reordering_keeps_every_markdown_element(parts, separator):
    source = "k " + separator.join(parts)
    result = translate_string(source, "a.md", FakeTranslator(reverse_words))
    before, after = (
        sorted(re.findall(r"<[^<>]*>|\w", MARKDOWN.render(text).lower().replace("del>", "s>")))
        for text in (source, result)
    )
    assert after == before


@seeded
@given(
    st.lists(
        st.sampled_from(
            ["goat", " ", "\n", "<b>", "</b>", "<i>", "</i>", "<p>", "</p>", "<br>", "<!---->", "."]
        ),
        max_size=14,
    ).map("".join)
)
def test_malformed_html_keeps_every_tag_and_letter(source):
    result = translate_string(source, "a.html", FakeTranslator(reverse_words))
    before, after = (sorted(re.findall(r"<[^<>]*>|\w", text.lower())) for text in (source, result))
    assert after == before

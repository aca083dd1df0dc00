import re

import pytest
from browsers import check_layout, launch_browser, open_page, serve_application
from playwright.sync_api import expect
from serve_applications import TABLE, open_service

from emt_model.server.serve.routes import create_serve_application

MARKUP = '<img src="x" onerror="alert(1)">'


@pytest.fixture(scope="module")
def browser():
    with launch_browser() as browser:
        yield browser


@pytest.fixture
def service(tmp_path):
    with open_service(tmp_path / "glossary.csv") as service:
        yield service


@pytest.fixture
def url(service):
    with serve_application(create_serve_application(service)) as url:
        yield url


def select_direction(page, source, target):
    expect(page.locator("#input")).to_be_focused()
    page.get_by_label("Source language").select_option(source)
    page.get_by_label("Target language").select_option(target)
    page.locator("#input").focus()


@pytest.mark.parametrize("device", ["desktop", "phone"])
def test_user_translates_inspects_and_corrects_by_keyboard(device, browser, url, tmp_path):
    with open_page(browser, url, device) as page:
        select_direction(page, "en", "de")
        output = page.locator("#output")
        page.keyboard.type("🐐 The goat sees the quokka.")
        expect(output).to_have_text("🐐 Der Ziege sieht der quokka.")
        expect(page.locator("#output .doubtful").last).to_have_text("quokka")
        expect(page.locator("#warnings")).to_contain_text("quokka unknown")
        expect(page.locator("#confidence")).to_have_text(re.compile(r"Confidence \d+%"))
        page.keyboard.press("Tab")
        page.keyboard.press("End")
        while page.evaluate("document.activeElement.textContent") != "Ziege":
            assert page.evaluate("document.activeElement.previousElementSibling !== null")
            page.keyboard.press("ArrowLeft")
        expect(page.locator(".aligned")).to_have_text(["goat", "Ziege"])
        check_layout(page, f"serve-{device}")
        page.keyboard.press("Enter")
        expect(page.get_by_label("Original")).to_have_value("goat")
        page.keyboard.type("Geiß\n")
        expect(output).to_have_text("🐐 Der Geiß sieht der quokka.")
        assert "Geiß" in (tmp_path / "glossary.csv").read_text("utf-8")
        check_layout(page, f"serve-{device}-corrected")


def test_alternative_is_selected_and_languages_are_swapped_right_to_left(browser, url):
    with open_page(browser, url, "phone") as page:
        select_direction(page, "en", "ar")
        page.keyboard.type("The goat eats.")
        output = page.locator("#output")
        expect(output).to_have_text("هذا عنزة يأكل.")
        expect(output).to_have_css("direction", "rtl")
        output.get_by_text("عنزة").tap()
        expect(page.locator(".aligned")).to_have_text(["goat", "عنزة"])
        check_layout(page, "serve-right-to-left")
        page.get_by_role("button", name="Correct this word").tap()
        expect(page.get_by_label("Correct translation")).to_be_focused()
        page.locator("#alternatives").get_by_role("button").tap()
        expect(output).to_have_text("عنزة يأكل.")
        page.get_by_label("Swap languages").tap()
        expect(output).to_have_text(re.compile("goat eats", re.IGNORECASE))
        expect(page.locator("#input")).to_have_css("direction", "rtl")


def test_markup_stays_text_and_errors_are_shown(browser, url):
    with open_page(browser, url, "phone") as page:
        select_direction(page, "en", "de")
        page.locator("#input").fill(f"The goat {MARKUP} eats {'x' * 90}.")
        expect(page.locator("#output")).to_contain_text(MARKUP)
        page.get_by_label("Original").fill("goat")
        page.get_by_label("Correct translation").fill(MARKUP)
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#correction-status")).to_contain_text(MARKUP)
        expect(page.locator("main img")).to_have_count(0)
        check_layout(page, "serve-markup")
        page.locator("#input").fill("goat " * 1001)
        expect(page.get_by_role("alert")).to_contain_text("the limit is 5,000")
        page.context.set_offline(True)
        page.locator("#input").fill("The goat")
        expect(page.get_by_role("alert")).to_contain_text("cannot be reached")


@pytest.mark.parametrize("device", ["desktop", "phone"])
def test_user_translates_a_chosen_column(device, browser, url, tmp_path):
    (path := tmp_path / "table.csv").write_text(TABLE)
    with open_page(browser, url, device) as page:
        select_direction(page, "en", "de")
        page.get_by_label("Document").set_input_files(path)
        page.get_by_label("note").check()
        page.get_by_role("button", name="Translate", exact=True).click()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
        check_layout(page, f"serve-{device}-document")
        assert download.value.suggested_filename == "table.de.csv"
        assert download.value.path().read_text() == (
            "id,title,note,note_de\n1,The lamp,The goat,Der Ziege\n"
        )


def test_only_the_link_with_the_key_offers_corrections(browser, service):
    with serve_application(create_serve_application(service, "k"), "k") as url:
        with open_page(browser, url.partition("?")[0]) as page:
            expect(page.locator("#correction-hint")).to_contain_text("need the link with the key")
            expect(page.get_by_label("Original")).to_be_hidden()
        with open_page(browser, url) as page:
            select_direction(page, "en", "de")
            page.get_by_label("Original").fill("goat")
            page.get_by_label("Correct translation").fill("Geiß")
            page.keyboard.press("Enter")
            expect(page.locator("#correction-status")).to_have_text("Saved: goat → Geiß")

import pytest
from browsers import check_layout, launch_browser, open_page, serve_application
from image_files import generate_noise_image
from playwright.sync_api import expect

from emt_model.data.caption_rows import Caption
from emt_model.server.collect.caption_file import CaptionFile
from emt_model.server.collect.collection import Collection
from emt_model.server.collect.image_catalog import ImageCatalog
from emt_model.server.collect.routes import create_collect_application

KEY = "0123456789abcdef"
MARKUP = '<img src="x" onerror="alert(1)"> A <b>red</b> kite'
ARABIC_CAPTION = "كلب صغير يجري على العشب."


@pytest.fixture(scope="module")
def browser():
    with launch_browser() as browser:
        yield browser


@pytest.fixture
def caption_file(tmp_path):
    return CaptionFile(tmp_path / "captions.csv")


@pytest.fixture
def url(tmp_path, caption_file):
    for index in range(3):
        generate_noise_image(index).resize((800, 600)).save(tmp_path / f"{index}.jpg")
    references = [Caption(f"{index}.jpg", "en", MARKUP) for index in range(2)]
    collection = Collection(ImageCatalog(tmp_path), caption_file, "ar", references)
    with serve_application(create_collect_application(collection, KEY), KEY) as url:
        yield url


def read_texts(caption_file):
    return [row["caption"] for row in caption_file.read_rows()]


@pytest.mark.parametrize("device", ["desktop", "phone"])
def test_speaker_captions_edits_and_skips_by_keyboard(device, browser, url, caption_file):
    with open_page(browser, url, device) as page:
        field, progress = page.get_by_label("in Arabic"), page.locator("#progress-text")
        expect(field).to_be_focused()
        expect(field).to_have_css("direction", "rtl")
        expect(page.locator("#image")).to_have_js_property("naturalWidth", 800)
        page.keyboard.type(MARKUP + "\n")
        expect(progress).to_have_text("1 of 3 · 1 by you")
        assert read_texts(caption_file) == [MARKUP]

        expect(field).to_be_empty()
        page.keyboard.insert_text(ARABIC_CAPTION)
        expect(page.locator("#length")).to_contain_text("You have 5.")
        page.locator("summary").press("Enter")
        expect(page.locator("#example-text")).to_have_text(MARKUP)
        expect(page.locator("#save")).to_be_in_viewport(ratio=1)
        check_layout(page, f"collect-{device}")

        page.keyboard.press("Tab")
        page.keyboard.press("Enter")  # edits the last caption
        expect(field).to_have_value(MARKUP)
        page.keyboard.type(" flies\n")
        expect(field).to_have_value(ARABIC_CAPTION)
        page.keyboard.press("Enter")
        expect(progress).to_have_text("2 of 3 · 2 by you")

        for key in ("Tab", "Tab", "Enter"):  # skips the last image
            page.keyboard.press(key)
        expect(page.get_by_text("no more images")).to_be_visible()
        check_layout(page, f"collect-finished-{device}")
    assert read_texts(caption_file) == [f"{MARKUP} flies", ARABIC_CAPTION]


def test_draft_survives_a_lost_connection_and_a_reload(browser, url, caption_file):
    with open_page(browser, url, "phone") as page:
        page.locator("#caption").fill(ARABIC_CAPTION)
        expect(page.locator("#image")).to_have_js_property("naturalWidth", 800)
        image_url = page.locator("#image").get_attribute("src")
        page.context.set_offline(True)
        page.locator("#save").tap()
        expect(page.get_by_role("status")).to_contain_text("cannot be reached")
        check_layout(page, "collect-offline-phone")
        page.context.set_offline(False)
        page.reload()
        expect(page.locator("#caption")).to_have_value(ARABIC_CAPTION)
        expect(page.locator("#image")).to_have_attribute("src", image_url)
        page.locator("#save").tap()
        expect(page.get_by_role("status")).to_have_text("Saved.")
    assert read_texts(caption_file) == [ARABIC_CAPTION]


def test_enter_that_confirms_an_ime_composition_does_not_save(browser, url, caption_file):
    with open_page(browser, url) as page:
        field = page.locator("#caption")
        field.fill("ねこ")
        field.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
        field.fill("猫が寝ている")
        field.press("Enter")
        expect(page.get_by_role("status")).to_have_text("Saved.")
    assert read_texts(caption_file) == ["猫が寝ている"]

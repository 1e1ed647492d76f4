"""The page in a real browser. Needs `chromium` and `chromedriver` on PATH."""

import os
import shutil
from pathlib import Path

import pytest
from sample_traces import chosen_from, ferry_log
from transformers import pipeline

from ias_hf.explain import explain

pytestmark = pytest.mark.slow

WIDE, NARROW, PHONE = (1200, 800), (683, 650), (360, 640)
FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
FLAGS += " --disable-component-update --disable-sync"
TAB, ENTER, ESCAPE = "\ue004", "\ue007", "\ue00c"  # WebDriver's codes


class Page:
    """What a reader sees and does."""

    def __init__(self, browser):
        self.browser = browser

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def press(self, *keys):
        for key in keys:
            self.browser.switch_to.active_element.send_keys(key)

    def focused(self):
        return self.browser.switch_to.active_element

    def point_at(self, element):
        from selenium.webdriver import ActionChains

        ActionChains(self.browser, duration=0).move_to_element(element).perform()

    def pinned(self):
        [element] = self.all("#document .current")
        return element

    def is_seen(self, element):
        """Whether the first line of an element is on the screen, with nothing over it."""
        script = """const box = arguments[0].getClientRects()[0];
            return arguments[0].contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))"""
        return self.browser.execute_script(script, element)

    def height_in_document(self, element):
        """From 0 at the top of the document's pane to 1 at its bottom."""
        [pane] = self.all("#document")
        return (element.rect["y"] + element.rect["height"] / 2 - pane.rect["y"]) / pane.rect["height"]


@pytest.fixture(scope="module")
def browser():
    from selenium import webdriver

    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert program and driver, "install chromium and chromedriver"
    options = webdriver.ChromeOptions()
    options.binary_location = program
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium's sandbox refuses to run as root.
    for flag in FLAGS.split() + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    def show(html, window):
        metrics = {"width": window[0], "height": window[1], "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        (tmp_path / "page.html").write_text(html, encoding="utf-8")
        browser.get((tmp_path / "page.html").as_uri())
        return Page(browser)

    yield show
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


@pytest.fixture(scope="module")
def long_page():
    return chosen_from(ferry_log(50_000), [3, 2500, 4900], title="log.txt").to_html()


@pytest.fixture(scope="module")
def rewritten(sentence_folder):
    """The word view of an article that stands between other texts, so that its words need scrolling to."""
    article = (Path(__file__).parents[2] / "examples/article.txt").read_text(encoding="utf-8")
    text = "Contents\n\n" + "* * *\n\n" * 30 + article
    return explain(pipeline("summarization", model=sentence_folder, device="cpu"), text, rewrite=True)


@pytest.mark.parametrize("window", [WIDE, NARROW, PHONE], ids=["wide", "narrow", "phone"])
def test_a_click_goes_to_the_sentence_in_a_long_document_stays_pinned_and_leads_back(show, long_page, window):
    page = show(long_page, window)
    assert len(page.all("#document")[0].get_attribute("textContent").split()) == 50_000
    first, link, _ = page.all("#summary a")
    link.click()
    page.point_at(first)
    source = page.pinned()
    assert source.text == link.text == "Ferry 2500 left the north pier with 77 people aboard."
    assert page.is_seen(source) and page.is_seen(link)
    assert 0.4 < page.height_in_document(source) < 0.6
    assert page.browser.execute_script("return document.documentElement.scrollWidth") <= window[0]
    for way_back in (page.all("#back")[0], source):
        link.click()
        way_back.click()
        assert page.focused() == link


def test_the_keyboard_alone_goes_there_and_back(show, long_page):
    page = show(long_page, NARROW)
    links = page.all("#summary a")
    page.press(TAB, TAB, TAB)
    assert page.focused() == links[2]
    assert page.pinned().text.startswith("Ferry 4900 ") and page.is_seen(page.pinned())
    page.press(ENTER)
    assert page.focused() == page.pinned()
    page.press(ESCAPE)
    assert page.focused() == links[2]
    page.press(ENTER, ENTER)
    assert page.focused() == links[2]
    page.press(ESCAPE)
    assert page.all(".current") == []


def test_a_click_on_a_word_in_a_narrow_window_pins_its_own_source(show, rewritten):
    page = show(rewritten.to_html(), NARROW)
    links, at = page.all("#summary a"), len(rewritten.words) // 2
    source = page.all(f"#s{rewritten.words[at].source}")[0]
    assert not page.is_seen(source)
    links[at].click()
    page.point_at(links[0])
    assert page.pinned() == source
    assert source.text == rewritten.source_words[rewritten.words[at].source].text
    assert page.is_seen(source) and 0.4 < page.height_in_document(source) < 0.6
    page.press(ESCAPE)
    assert page.focused() == links[at]


def test_heat_map_labels_keep_their_size_on_a_phone(show, rewritten):
    page = show(rewritten.to_html(), PHONE)
    labels, [picture] = page.all("#map div div"), page.all("#map svg")
    assert labels[0].value_of_css_property("font-size") == "12px"
    assert labels[0].rect["height"] * len(labels) == picture.rect["height"]
    assert picture.rect["x"] + picture.rect["width"] <= PHONE[0]


def test_the_page_works_in_a_notebooks_frame_without_scrolling_the_notebook(show):
    frame = chosen_from(ferry_log(3000), [200])._repr_html_()
    page = show(f"<!doctype html>{frame}<div style='height: 3000px'></div>", (1000, 400))
    page.browser.switch_to.frame(0)
    page.all("#summary a")[0].click()
    assert 0.4 < page.height_in_document(page.pinned()) < 0.6
    page.browser.switch_to.default_content()
    assert page.browser.execute_script("return scrollY") == 0

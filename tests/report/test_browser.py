import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from rsi.report.page import write_report

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
OPEN_ALL = "document.querySelectorAll('details').forEach(each => each.open = true)"
TEXT_COLOURS = """[...new Set([...document.querySelectorAll('.card :is(text, b, p, th, dd, span)')]
    .map(each => getComputedStyle(each)[each.tagName == 'text' ? 'fill' : 'color']))]"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def report(past):
    return write_report(past.workspace)


@contextmanager
def opened(browser, path, width=1200, scheme="light"):
    """The page must ask for nothing, log nothing and fit the screen."""
    with browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme) as page:
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda complaint: complaints.append(complaint))
        page.goto(path.as_uri())
        yield page
        page.evaluate(OPEN_ALL)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert (requests, complaints) == ([path.as_uri()], [])


def contrast(*colours):
    """WCAG's ratio."""

    def luminance(colour):
        parts = [int(part) / 255 for part in colour[4:-1].split(",")]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    dark, light = sorted(map(luminance, colours))
    return (light + 0.05) / (dark + 0.05)


def test_every_section_is_there_and_a_round_opens(browser, report, past):
    with opened(browser, report) as page:
        assert page.inner_text("h1") == f"{past.record['incumbent']} is better than v0"
        charts = " ".join(page.locator("figure:has(svg) h3").all_inner_texts())
        for title in ("Gain over v0", "Score by", "Cost by", "Power", "Forecast", "Spend over"):
            assert title in charts
        verdicts = sum(bool(round["verdict"]) for round in past.record["rounds"])
        assert page.locator("svg.trail").count() == verdicts
        experiment = page.inner_text("#experiments article")
        for part in ("SUPPORTED", "+21.0% (+14.0% to +28.0%)", "REJECTED, withdrawn: a broken"):
            assert part in experiment
        refused = page.locator("li.rolled-back").first
        assert not refused.locator("pre").is_visible()
        refused.locator("summary").click()
        for part in ("keep above", "Gain by task", "A quarter of the", "Picked:", "+LIMIT_0"):
            assert part in refused.inner_text()


@pytest.mark.parametrize(("scheme", "is_dark"), [("light", False), ("dark", True)])
def test_all_text_is_legible_on_a_phone_in_both_themes(browser, report, scheme, is_dark):
    with opened(browser, report, 360, scheme) as page:
        card = page.evaluate("getComputedStyle(document.querySelector('.card')).backgroundColor")
        assert (contrast(card, "rgb(0, 0, 0)") < 2) == is_dark
        assert min(contrast(card, colour) for colour in page.evaluate(TEXT_COLOURS)) >= 4.5
        assert page.locator("figure text").first.bounding_box()["height"] >= 10


def test_outside_text_stays_text(browser, awkward):
    with opened(browser, write_report(awkward.workspace), 360) as page:
        assert page.locator("script, img").count() == 0
        for place in ("summary", ".gains", ".changes", "blockquote", ".figures", "pre", "article"):
            text = page.locator(place).first.text_content()
            assert "<script>alert(1)</script>" in text
        assert "{{ 7 * 7 }} $x$ \\x1b[31m\\u202e" in page.text_content("blockquote")


def test_a_workspace_with_no_rounds_says_how_to_start(browser, toy):
    with opened(browser, write_report(toy.workspace), 360) as page:
        assert "rsi run" in page.inner_text("main")

"""The pages in headless Chromium, which these tests find on the PATH or skip without."""

import shutil

import pytest
from reported import (
    MARKUP,
    PRICE,
    TASKS,
    evaluation,
    fitted,
    with_everything,
    write_large_report,
)

from automl.report.page import compact_html, write_evaluation_report, write_report

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PHONE, PAPER, LAPTOP = 360, 718, 1280
# Whatever sticks out at the right, unless it is in a box that scrolls.
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    if (path := next(found, None)) is None:
        pytest.skip("Chromium is not installed.")
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=path, args=QUIET)
        yield launched
        launched.close()


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page()


def visit(tab, path):
    """Open a file, and return all that it asked for or complained of."""
    events, listeners = [], {"console": "text", "pageerror": "message", "request": "url"}
    handlers = {
        event: lambda each, name=name: events.append(getattr(each, name))
        for event, name in listeners.items()
    }
    for event, handler in handlers.items():
        tab.on(event, handler)
    tab.set_viewport_size({"width": LAPTOP, "height": 800})
    tab.goto(path.as_uri())
    tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    for event, handler in handlers.items():
        tab.remove_listener(event, handler)
    return [event for event in events if event != path.as_uri()]


def overflows(tab):
    found = {}
    for media, width in [("print", PAPER), ("screen", PHONE)]:
        tab.emulate_media(media=media)
        tab.set_viewport_size({"width": width, "height": 800})
        found[media] = tab.evaluate(OVERFLOW)
    return found


@pytest.mark.parametrize("kind", [*TASKS, "evaluation"])
def test_a_page_is_quiet_keeps_markup_as_text_and_fits(tab, kind, tmp_path):
    path = tmp_path / "page.html"
    if kind == "evaluation":
        write_evaluation_report(fitted("binary"), evaluation(fitted("binary")), path)
    else:
        write_report(with_everything(kind), path)
    assert visit(tab, path) == []
    assert tab.locator("script, img, i, u").count() == 0
    text = tab.inner_text("body")
    assert MARKUP in text and PRICE in text
    assert overflows(tab) == {"print": 0, "screen": 0}


def test_a_page_that_fetches_or_overflows_would_be_noticed(tab, tmp_path):
    (path := tmp_path / "page.html").write_text('<img src="absent.png"><hr style="width: 500px">')
    assert (tmp_path / "absent.png").as_uri() in visit(tab, path)
    assert overflows(tab)["screen"] > 0


def test_a_large_run_stays_under_three_megabytes_and_fits(tab, tmp_path, monkeypatch):
    write_large_report(path := tmp_path / "page.html", monkeypatch)
    assert path.stat().st_size < 3_000_000
    assert visit(tab, path) == []
    assert all(last in tab.text_content("body") for last in ("名前_1599", "mlp_499"))
    assert overflows(tab) == {"print": 0, "screen": 0}


def test_the_notebook_card_styles_nothing_but_itself(tab, tmp_path):
    around = '<!doctype html><meta charset="utf-8"><section><p class="note">Mine</p></section>'
    styles = "[...document.querySelectorAll('.note')].map(each => getComputedStyle(each).fontSize)"
    (path := tmp_path / "page.html").write_text(around + compact_html(fitted("binary")), "utf-8")
    assert visit(tab, path) == []
    assert tab.evaluate(styles)[:2] == ["16px", "13px"]

import shutil

import pytest

from minigan.study.report import report

pytestmark = pytest.mark.browser
MOVING = (".samples img", ".signal img", ".flow svg", ".curves svg")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        found = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=found)  # None: Playwright's own


@pytest.mark.parametrize("width", [1366, 375])
@pytest.mark.parametrize("compared", [False, True])
def test_the_report_in_chromium(browser, pictures_run, points_run, tmp_path, width, compared):
    url = report(pictures_run, *[points_run] * compared, out=tmp_path / "page.html").as_uri()
    page, complaints, requests = browser.new_page(viewport={"width": width, "height": 800}), [], []
    for event in "console", "pageerror", "dialog":
        page.on(event, lambda message: complaints.append(message))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(url)

    def looks():
        return [page.locator(part).first.screenshot() for part in MOVING]

    assert page.inner_text("#step") == "step 6"
    last = looks()
    page.fill("#slider", "0")
    assert page.inner_text("#step") == "step 0"
    assert all(before != after for before, after in zip(last, looks(), strict=True))
    page.click("#play")
    page.locator("#step", has_text="step 6").wait_for()
    assert page.inner_text("#play") == "Play"

    assert "<script>alert(1)</script>" in page.locator(".samples").first.inner_text()
    assert page.locator("script").count() == 2
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert complaints == []
    assert [address for address in requests if not address.startswith("data:")] == [url]

"""The HTML page in a real browser."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
USAGE = ["--user-tokens=200", "--output-tokens=300", "--result-tokens=2k", "--runs-per-day=10k", "--growth=10%"]
NAME = "<img src=x onerror=console.error(1)>"


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if chromium is None:
        (pytest.fail if os.getenv("CI") == "true" else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.mark.parametrize("width", [1280, 360])
@pytest.mark.parametrize("grid", [[], ["--model=gpt-5.4", "--runs-per-day=1M"]], ids=["one", "grid"])
def test_charts_are_drawn_with_no_error_and_no_request(browser, project, run, width, grid):
    root = project({f"{NAME}.json": '[{"name": "a", "description": "%s"}]' % (" word" * 3000)})
    done = run("estimate", f"{NAME}.json", "--model=claude-sonnet-4-6", *USAGE, *grid, "--output=html:page.html")
    assert done.exit_code == 0

    page = browser.new_page(viewport={"width": width, "height": 800})
    noise, requests = [], []
    page.on("console", lambda message: noise.append(message.text))
    page.on("pageerror", noise.append)
    page.on("request", lambda request: requests.append(request.url))
    page.goto((root / "page.html").as_uri(), wait_until="load")

    assert noise == []
    assert requests == [(root / "page.html").as_uri()]
    assert page.locator("h2").first.inner_text().startswith(NAME)
    assert page.get_by_role("heading", name="Assumptions").is_visible()
    charts = page.locator("figure:visible").all()
    titles = [chart.locator("figcaption b").inner_text() for chart in charts]
    assert titles == ["Cost against loop depth", "Where the money goes", "The months ahead"]
    for chart, count in zip(charts, (3, 3, 2), strict=True):
        frame = chart.locator("svg").bounding_box()
        marks = [mark.bounding_box() for mark in chart.locator(".series path, .series rect").all()]
        assert len(marks) == count
        assert frame["width"] >= 300
        assert all(mark["width"] > 5 and mark["x"] + mark["width"] <= frame["x"] + frame["width"] for mark in marks)
    overflow = "[document.documentElement, document.querySelector('.table')]"
    assert page.evaluate(f"{overflow}.every(box => box.scrollWidth <= box.clientWidth)")
    page.close()

"""Runs day.ipynb in JupyterLab in Chromium, and prints what it saw.

Arguments: the URL, and a folder for screenshots.
"""

import json
import shutil
import sys

from playwright.sync_api import sync_playwright

url, pictures = sys.argv[1:]
seen = {}
with sync_playwright() as playwright:
    # Another host than loopback, as a hub has.
    flags = [
        "--host-resolver-rules=MAP hub.test 127.0.0.1, MAP * ~NOTFOUND",
        "--no-proxy-server",
        "--disable-background-networking",
    ]
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
    context = browser.new_context(viewport={"width": 1000, "height": 1500})
    context.set_default_timeout(60_000)
    page = context.new_page()
    page.goto(url)
    page.wait_for_selector("#jp-main-statusbar >> text=(ipykernel) | Idle")
    page.get_by_role("button", name="No", exact=True).click()  # to Jupyter's news
    page.evaluate("jupyterapp.shell.collapseLeft()")
    page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
    bar = page.locator(".jp-OutputArea div:has(> progress):has-text('of 12 tasks')")
    try:
        query = bar.locator("a[href*='/SQL/execution/']").get_attribute("href")
    finally:
        page.screenshot(path=f"{pictures}/running.png")
    seen["bar"] = bar.inner_text()
    page.wait_for_selector(".jp-OutputArea :text('getStackTrace')")
    page.screenshot(path=f"{pictures}/ended.png")
    seen["outputs"] = page.locator(".jp-Cell .jp-OutputArea").all_inner_texts()
    seen["markup"] = page.locator(".jp-OutputArea td img, .jp-OutputArea td mjx-container").count()

    ui = context.new_page()
    ui.goto(f"{url.split('/user/')[0]}{query}")
    seen["query"] = ui.locator("h3:not(:has-text('Loading'))").first.inner_text()
    with context.expect_page() as opened:
        page.locator("tr:has-text('Spark UI') a").click()
    opened.value.get_by_role("link", name="Executors").click()
    opened.value.wait_for_selector("#active-executors-table td:has-text('driver')")
    seen["executors"] = opened.value.locator("#active-executors-table tbody tr").count()
    opened.value.screenshot(path=f"{pictures}/executors.png")
print(json.dumps(seen))

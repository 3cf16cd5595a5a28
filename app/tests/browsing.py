"""Using the app through Playwright."""

from contextlib import contextmanager


@contextmanager
def opened(browser, address, **settings):
    """At the end it checks that the page asked for nothing and had no error."""
    with browser.new_context(**{"offline": True, "locale": "en-GB", **settings}) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(120_000)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        own = (address, "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(address)
        yield page
        assert faults == []


def settled(page):
    page.wait_for_selector("#work[aria-busy=false] #above > *", state="attached")
    return page


def choose(page, path):
    page.set_input_files("#file", path)
    return settled(page)


def press(page, selector):
    page.click(selector)
    return settled(page)


def downloaded(page, selector, folder):
    with page.expect_download() as download:
        page.click(selector)
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path

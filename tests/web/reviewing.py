"""What a reviewer does on the page."""

from tamis.files.outputs.folder import Folder
from tamis.files.outputs.log_file import read_log


def asked(page):
    """The id of the question in view, once the page is ready for a key."""
    return page.wait_for_selector("[data-review]:not([aria-busy=true])").get_attribute("data-review")


def press(page, key):
    asked(page)
    page.keyboard.press(key)
    return asked(page)


def pair_in_view(page):
    return tuple(page.locator(".pair thead strong").all_inner_texts())


def skip_to(page, heading):
    while asked(page) and page.inner_text("main h1") != heading:
        press(page, "k")


def logged(out, *names):
    return [tuple(decision.get(name) for name in names) for decision in read_log(Folder(out).log())]

import shutil

import pytest

from tamis.files.review.backend import FolderBackend
from tests.web.harness import SETTINGS, chromium, clean, people, serving, visiting
from tests.web.reviewing import skip_to


@pytest.fixture(scope="session")
def cleaned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cleaned")
    clean(people(), folder, **SETTINGS)
    return folder / "out"


@pytest.fixture(scope="session")
def shared_backend(cleaned):
    """For tests that decide nothing."""
    return FolderBackend(cleaned)


@pytest.fixture
def reader(shared_backend):
    with serving(shared_backend) as client:
        yield client


@pytest.fixture
def out(cleaned, tmp_path):
    return shutil.copytree(cleaned, tmp_path / "out")


@pytest.fixture
def server(out):
    with serving(FolderBackend(out)) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, server):
    with visiting(browser, server.url) as page:
        skip_to(page, "Are these the same?")
        yield page


@pytest.fixture
def spelling(browser, tmp_path):
    """A page whose only question is about "Premuim"."""
    settings = {"fields": ["plan"], "correct_at": 1, "review_at": 0.05}
    clean(people(), tmp_path, stages=["values"], values=settings)
    with serving(FolderBackend(tmp_path / "out")) as server, visiting(browser, server.url) as page:
        yield page

"""The services' docstring examples. They run under the installed name: under a second, metrics would register twice."""

import doctest
import importlib
import pkgutil

import tamis_services


def test_every_example_in_the_services_gives_what_it_shows():
    names = [module.name for module in pkgutil.walk_packages(tamis_services.__path__, "tamis_services.")]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0

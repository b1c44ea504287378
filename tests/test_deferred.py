import gc
import pkgutil
import re
from importlib import import_module

import pytest

import assay.api
import assay.ask.engine
from assay.deferred import regex


def test_a_pattern_is_compiled_with_its_flags_when_it_is_used():
    assert regex("a+", re.IGNORECASE).findall("aA b a") == ["aA", "a"]
    broken = regex("(")
    with pytest.raises(re.error):
        broken.search("")


def test_every_deferred_pattern_compiles():
    for module in pkgutil.walk_packages(assay.api.__path__, "assay.api."):
        import_module(module.name)
    kind = type(regex(""))
    deferred = [each for each in gc.get_objects() if type(each) is kind and each.pattern != "("]
    assert len(deferred) > 50
    assert all(each.groups >= 0 for each in deferred)

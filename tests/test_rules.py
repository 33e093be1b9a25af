"""`geomviz.rules`, and the examples in the docstrings of rules and recipes."""

import doctest
import inspect
import pydoc
from types import SimpleNamespace

import numpy as np
import pytest

from geomviz import load_recipe, rules, save_recipe
from geomviz.recipes.recipe import Recipe

RULES = {name: getattr(rules, name) for name in rules.__all__}
METHODS = {name: method for name, method in inspect.getmembers(Recipe, inspect.isroutine) if name[0] != "_"}
DOCUMENTED = RULES | METHODS | {named.__name__: named for named in (Recipe, load_recipe, save_recipe)}


@pytest.mark.parametrize("name", DOCUMENTED)
def test_the_example_holds(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gv = SimpleNamespace(Recipe=Recipe, load_recipe=load_recipe, save_recipe=save_recipe)
    names = {"gv": gv, "np": np, **RULES}
    example = doctest.DocTestParser().get_doctest(DOCUMENTED[name].__doc__, names, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted
    assert not failed


@pytest.mark.parametrize("rule", RULES.values())
def test_help_gives_each_argument_in_the_signatures_order(rule):
    declared, shown = rule.declared(), pydoc.render_doc(rule)
    places = [shown.index(f" {name}: {declared[name].help}") for name in inspect.signature(rule).parameters]
    assert places == sorted(places)

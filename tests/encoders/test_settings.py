import inspect

import pytest
from stylelib.encoders._training import train

from stylelib.encoders import UARSettings, train_uar


@pytest.fixture
def passed(monkeypatch):
    """`train` returns the arguments that it gives `train_uar`."""
    monkeypatch.setattr(
        train,
        "train_uar",
        lambda *given, **named: inspect.signature(train_uar).bind(*given, **named).arguments,
    )


def test_the_defaults_are_those_of_train_uar(passed):
    assert UARSettings().train("authors") == {"authors": "authors", **train_uar.__kwdefaults__}


def test_each_of_a_notebooks_parameters_reaches_its_argument(passed):
    same = {"backbone": "b", "trained_layers": None, "tokens": 5, "recipe": "compact", "batch_authors": 6}
    same |= {"processes": 7, "chunk_documents": 8, "width": 12, "depth": 2}
    settings = UARSettings.of(same | {"backbone_layers": 3, "training_steps": 4, "seeds": 2})
    assert settings.train("authors", 9, "held out") == same | {
        "authors": "authors",
        "layers": 3,
        "steps": 4,
        "seed": 9,
        "validation": "held out",
    }


def test_the_window_is_what_this_uar_reads():
    assert UARSettings.of({"tokens": 5}).window().cut(["The dog is in the house."]) == ["The dog is"]


def test_another_recipe_is_not_given_a_profiles_depth(passed):
    assert UARSettings(recipe="whitened", depth=1).train("authors")["depth"] == 0

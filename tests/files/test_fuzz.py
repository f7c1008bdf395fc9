"""A damaged stored file opens, or gets a plain message. Set GMMVIZ_FUZZ for more tries."""

import json
import os
import random
import tomllib
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
import tomli_w

from gmmviz.errors import InputError
from gmmviz.files.classes_file import load_classes
from gmmviz.files.lesson_file import load_lesson
from gmmviz.files.model_file import load_model
from gmmviz.files.project import load_project
from gmmviz.homework.class_set import load_class_set

STORED = Path(__file__).parent / "stored"
TRIES = int(os.environ.get("GMMVIZ_FUZZ", "60"))
WRONG = (-1, 0, 3, 10**12, 1e308, -0.5, float("nan"), "", "x", True, [], [[]], [1, "a"], [0.5] * 7, {}, {"a": 1})
LOADERS = {
    "model-v1.json": load_model,
    "model-v2.json": load_model,
    "classes-v1.json": load_classes,
    "classes-v2.json": load_classes,
    "exercises-v1.json": load_class_set,
    "lesson-v1.gmmlesson": load_lesson,
    "project-v2.gmmviz": load_project,
    "project-v3.gmmviz": load_project,
}


def places(tree):
    """Each container in a tree of dictionaries and lists, with each of its keys."""
    for key in tree if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


def with_a_wrong_value(tree, dice):
    container, key = dice.choice(list(places(tree)))
    if dice.random() < 0.15:
        del container[key]
    else:
        container[key] = dice.choice(WRONG)
    return tree


def with_wrong_bytes(content, dice):
    at = dice.randrange(len(content))
    return content[:at] + dice.choice((b"", dice.randbytes(1) + content[at + 1 :], content[at + 9 :]))


def damage(source, target, dice):
    if dice.random() < 0.15:
        target.write_bytes(with_wrong_bytes(source.read_bytes(), dice))
    elif source.suffix == ".json":
        target.write_text(json.dumps(with_a_wrong_value(json.loads(source.read_bytes()), dice)), "utf-8")
    elif source.suffix == ".gmmlesson":
        target.write_text(tomli_w.dumps(with_a_wrong_value(tomllib.loads(source.read_text("utf-8")), dice)), "utf-8")
    else:
        with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
            chosen = "project.json" if dice.random() < 0.7 else dice.choice(old.namelist())
            for name in old.namelist():
                content = old.read(name)
                if name == chosen == "project.json":
                    content = json.dumps(with_a_wrong_value(json.loads(content), dice))
                elif name == chosen:
                    content = with_wrong_bytes(content, dice)
                new.writestr(name, content)


@pytest.mark.parametrize("name", LOADERS)
def test_a_damaged_file_opens_or_gets_a_message(name, tmp_path):
    opened = 0
    for seed in range(TRIES):
        damage(STORED / name, tmp_path / name, random.Random(seed))
        with suppress(InputError):
            LOADERS[name](tmp_path / name)
            opened += 1
    assert opened < TRIES

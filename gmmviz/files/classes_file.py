"""The classes file: JSON with a mixture and a prior for each class, and what they take as input."""

from typing import Any

import numpy as np

from gmmviz.data.audio import mfcc
from gmmviz.errors import InputError
from gmmviz.files.atomic import Destination, Protected, write_text
from gmmviz.files.json_file import Json, check_version, json_text, read_json
from gmmviz.files.model_file import mixture_from_json, mixture_to_json, variables_from_json, variables_to_json
from gmmviz.fitting.classes import Classes, are_numbers
from gmmviz.language import _
from gmmviz.model.classify.classifier import Classifier
from gmmviz.model.classify.training import Training
from gmmviz.version import __version__

FORMAT, VERSION = "gmmviz.classes", 2


def save_classes(classes: Classes, path: Destination, protect: Protected = ()) -> None:
    write_text(path, json_text(classes_to_json(classes)), [*protect, *classes.protected])


def load_classes(path: Destination) -> Classes:
    """Read a saved classifier.

    Parameters
    ----------
    path : str or path
        A file that `gmmviz train` or `Classes.save` wrote.

    Returns
    -------
    Classes
    """
    contents = read_json(path)
    try:
        return classes_from_json(contents)
    except InputError as error:
        raise InputError(_("Cannot use the classes {path}. {reason}").format(path=path, reason=error)) from error


def classes_to_json(classes: Classes) -> Json:
    training, classifier = classes.training, classes.classifier
    # Version 1 takes every value as it stands, so it is written wherever that is right.
    is_plain = classes.ignore_errors and not (classes.transform or classes.limits)
    variables = {"columns": classes.columns, "by_position": classes.by_position}
    return {
        "format": FORMAT,
        "version": 1 if is_plain else VERSION,
        "written_by": f"gmmviz {__version__}",
        **(variables if is_plain else variables_to_json(classes)),
        "audio": mfcc.SETTINGS if classes.from_audio else None,
        "label": classes.label,
        "numeric_labels": classes.numeric_labels,
        "covariance": classes.covariance,
        "training": {
            "seed": classes.seed,
            "counts": training.counts,
            "floor_share": training.floor_share,
            "accuracy": training.accuracy,
            "confusion": None if training.confusion is None else training.confusion.tolist(),
            "notes": training.notes,
        },
        "classes": [
            {"name": name, "prior": float(prior), **mixture_to_json(mixture)}
            for name, prior, mixture in zip(classifier.names, classifier.priors, classifier.mixtures, strict=True)
        ],
    }


def classes_from_json(contents: Any) -> Classes:
    if not isinstance(contents, dict) or contents.get("format") != FORMAT:
        raise InputError(
            _("It is not a file that 'gmmviz train' wrote. A model from 'gmmviz fit' goes with 'predict'.")
        )
    try:
        return _classes(contents)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(_('It has no "{name}". Train the classes again.').format(name=error.args[0])) from error
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(_("It is damaged. Train the classes again.")) from error


def _classes(contents: Json) -> Classes:
    check_version(contents, VERSION)
    if contents["audio"] not in (None, mfcc.SETTINGS):
        raise InputError(_("Its recordings were analysed with other settings than this gmmviz has. Train them again."))
    stored, figures = contents["classes"], contents["training"]
    names = _texts([one["name"] for one in stored])
    priors = np.array([one["prior"] for one in stored], dtype=float)
    table = figures["confusion"]
    training = Training(
        1.0,
        Classifier(names, tuple(map(mixture_from_json, stored)), priors),
        confusion=None if table is None else np.array(table, dtype=np.intp).reshape(len(names), len(names)),
        counts=tuple(map(int, figures["counts"])),
        floor_share=float(figures["floor_share"]),
        notes=_texts(figures["notes"]),
    )
    return Classes(
        training,
        str(contents["label"]),
        str(contents["covariance"]),
        int(figures["seed"]),
        from_audio=contents["audio"] is not None,
        numeric_labels=bool(contents["numeric_labels"]) and are_numbers(names),
        **{"ignore_errors": True, **variables_from_json(contents)},
    )


def _texts(values: Any) -> tuple[str, ...]:
    if not isinstance(values, list | tuple) or not all(isinstance(value, str) for value in values):
        raise TypeError("not a list of texts")
    return tuple(values)

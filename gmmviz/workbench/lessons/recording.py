"""From what is in the window to the setup of a lesson's page."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from gmmviz.data.table import Table
from gmmviz.model.mixture import Mixture
from gmmviz.model.search.starts import STARTS
from gmmviz.workbench.dataset import Dataset
from gmmviz.workbench.document import Document
from gmmviz.workbench.lessons.pages import END
from gmmviz.workbench.lessons.reading import VIEW_KEYS, Written
from gmmviz.workbench.picture import Focus

MOST_TYPED = 5000  # covariance entries; a larger start is recorded by its seed where it has one


def rows_shown(document: Document) -> Dataset:
    """Only the columns that the page uses, and nothing of the file that they came from: a lesson is handed out."""
    data = document.data
    label = data.label_column if document.view.colouring == "label" else None
    used = {*data.columns, data.weight_column, label}
    kept = (each for each in data.table.columns if each.name in used or (each.error and each.error.of in data.columns))
    table = Table(tuple(replace(column, note="") for column in kept))
    return replace(data, table=table, label_column=label, offered=())


def setup_of(document: Document, focus: Focus) -> Written:
    """Everything but the rows. Every key is given, so that none is inherited from another setup."""
    data, run = document.data, document.run
    start, half = run.start if run else None, "all" if document.at_end else min(document.half, END)
    if run is not None and (run.searched or run.class_of is not None):  # plain EM would not retrace it
        start, half = document.mixture, 1
    elif run and start and start.covariances.size > MOST_TYPED and run.kind in STARTS and not run.first_iteration:
        start = None
    method = asdict(run.method if run else document.method)
    probe = focus.point(data)
    grouping = document.grouping
    groups = grouping.labels if grouping else document.class_of
    setup = {
        "columns": [] if data.rows else data.outputs,
        "points": [],
        "roles": {},
        "truth": _mixture(data.truth),
        "model": _mixture(start),
        "k": document.k,
        "start": run.kind if run and run.kind in STARTS else document.start,
        "seed": run.seed if run else document.seed,
        "method": method | {"locks": sorted(method["locks"])},
        "names": () if document.class_of else document.names,
        "groups": groups,
        "group_names": grouping.names if grouping else document.names if groups else (),
        "half_steps": half,
        "probe": probe if probe is not None and np.isfinite(probe).all() else (),
        "view": {key: getattr(document.view, key) for key in VIEW_KEYS},
    }
    return _plain(setup)


def _mixture(mixture: Mixture | None) -> Written:
    if mixture is None:
        return {}
    noise = {"noise": asdict(mixture.noise)} if mixture.noise else {}
    return {"weights": mixture.weights, "means": mixture.means, "covariances": mixture.covariances, **noise}


def _plain(value: Any) -> Any:
    """As TOML holds it. It has no null, so an empty list stands for that."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else [] if value is None else value

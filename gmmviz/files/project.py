"""The project file: a whole document as a zip of JSON, the table and plain arrays. Nothing in it is pickled."""

import hashlib
import json
import zipfile
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path

import numpy as np

from gmmviz.data.table import Table
from gmmviz.errors import InputError
from gmmviz.files.atomic import UNKNOWN_FOLDER, Destination, atomic_write
from gmmviz.files.classes_file import classes_from_json, classes_to_json
from gmmviz.files.json_file import DAMAGE, Json, check_version, unreadable
from gmmviz.files.model_file import (
    groups_from_json,
    groups_to_json,
    method_from_json,
    method_to_json,
    variables_from_json,
    variables_to_json,
)
from gmmviz.files.stored_runs import RunReader, RunWriter
from gmmviz.fitting.cut_offs import rule_for
from gmmviz.language import _, english
from gmmviz.model.diagnostics.misfit import Baseline
from gmmviz.model.search.best_fit import Optimum
from gmmviz.model.search.starts import STARTS
from gmmviz.model.selection.bootstrap import Bootstrap, RatioTest
from gmmviz.model.selection.ranking import Candidate
from gmmviz.model.selection.sweep import Sweep
from gmmviz.scene.frame import Limits
from gmmviz.scene.scene import COLOURINGS, View
from gmmviz.scene.views import checked_stage
from gmmviz.workbench.dataset import Dataset
from gmmviz.workbench.document import Document, Run

FORMAT, VERSION, SUFFIX = "gmmviz.project", 3, ".gmmviz"
MOST_UNPACKED_BYTES = 8_000_000_000


def save_project(document: Document, path: Destination) -> None:
    writer = RunWriter()
    contents = _document_json(document, writer)
    contents["version"] = VERSION if writer.has_packed else 2
    table, others = document.data.table, document.data.others
    with atomic_write(path, [each.source for each in (table, *others)]) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("project.json", json.dumps(english(contents), default=np.generic.item), zipfile.ZIP_DEFLATED)
        # The folder would tell whoever gets the project about its author's computer, so only the name is kept.
        for name, each in {"table": table, **{f"sample-{at}": each for at, each in enumerate(others)}}.items():
            archive.writestr(name, replace(each, source=each.source and Path(each.source.name)).to_bytes())
        for name, array in writer.arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
        if _is_too_large(archive):
            message = _(
                "The project would be over the limit of {limit:.0f} GB, so it could not be opened again. "
                "Export the model instead."
            )
            raise InputError(message.format(limit=MOST_UNPACKED_BYTES / 1e9))


def _is_too_large(archive: zipfile.ZipFile) -> bool:
    return sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES


def load_project(path: Path) -> Document:
    try:
        with zipfile.ZipFile(path) as archive:
            if _is_too_large(archive):
                raise InputError(
                    _("It unpacks to over the limit of {limit:.0f} GB.").format(limit=MOST_UNPACKED_BYTES / 1e9)
                )
            contents = json.loads(archive.read("project.json"))
            if contents["format"] != FORMAT:
                raise ValueError("another format")
            check_version(contents, VERSION)
            names = chain(["table"], (f"sample-{at}" for at in range(contents.get("samples", 0))))
            table, *others = (_located(Table.from_bytes(archive.read(name)), path.parent) for name in names)
            data = _dataset(contents["data"], table, tuple(others))

            def array(name: str) -> np.ndarray:
                with archive.open(f"{name}.npy") as member:
                    return np.lib.format.read_array(member, allow_pickle=False)

            return _document(contents, data, RunReader(array, len(data.outputs)))
    except InputError as error:
        raise InputError(_("Cannot open the project {name}. {reason}").format(name=path.name, reason=error)) from error
    except OSError as error:
        raise unreadable(path, error) from error
    except DAMAGE as error:
        message = _("{name} is damaged, or is not a gmmviz project. Open another copy of it.")
        raise InputError(message.format(name=path.name)) from error


def _located(table: Table, folder: Path) -> Table:
    """The table with its source file: the one beside the project if that is it, and otherwise only its name."""
    if table.source is None or table.source.is_absolute():  # the first release stored the whole path
        return table
    beside = folder.absolute() / table.source.name
    with suppress(OSError):
        if beside.is_file():
            with beside.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == table.checksum:
                    return replace(table, source=beside)
    return replace(table, source=UNKNOWN_FOLDER / table.source.name)


def _document_json(document: Document, writer: RunWriter) -> Json:
    data, sweep, replicates = document.data, document.sweep, document.bootstrap

    def run_json(run: Run) -> Json:
        plain = {name: getattr(run, name) for name in ("kind", "seed", "first_iteration", "searched")}
        plain["fitted_to"] = run.fitted_to
        plain["groups"] = run.class_of  # the key is from version 1
        ends = {name: (mixture := getattr(run, name)) and writer.mixtures([mixture]) for name in ("start", "origin")}
        plain["attempts"] = writer.mixtures(run.attempts) if run.attempts else None
        plain["classes"] = run.classes and classes_to_json(run.classes)
        return plain | ends | {"method": method_to_json(run.method), "steps": writer.steps(run.steps)}

    def optimum_json(optimum: Optimum) -> Json:
        return {"steps": writer.steps(optimum.steps), "times": optimum.times, "flaw": optimum.flaw}

    def candidate_json(candidate: Candidate) -> Json:
        fit = {"method": method_to_json(candidate.method), "optimum": optimum_json(candidate.optimum)}
        return fit | {
            name: getattr(candidate, name) for name in ("k", "scores", "flaw", "final", "surcharge", "p_value")
        }

    steps = document.run.steps if document.run else ()
    return {
        "format": FORMAT,
        "version": VERSION,
        "data": variables_to_json(data) | {name: getattr(data, name) for name in ("label_column", "edited", "painted")},
        **{name: getattr(document, name) for name in ("k", "start", "seed", "names", "half")},
        "method": method_to_json(document.method),
        "view": asdict(document.view),
        "run": document.run and run_json(document.run),
        "branches": [run_json(branch) for branch in document.branches],
        "optima": [optimum_json(optimum) for optimum in document.optima],
        "sweep": sweep
        and {"done": sweep.done, "criterion": sweep.criterion, "candidates": [*map(candidate_json, sweep.candidates)]},
        "bootstrap": {"step": steps.index(replicates[0]), "replicates": writer.mixtures(replicates[1].replicates)}
        if replicates and replicates[0] in steps
        else None,
        "grouping": document.grouping and groups_to_json(document.grouping, document.grouping.labels),
        "samples": len(data.others),
        "cut_off": {} if document.cut_off.kind == "crossing" else {document.cut_off.kind: document.cut_off.target},
        "truth": data.truth and writer.mixtures([data.truth]),
        "ratio_test": document.ratio_test and asdict(document.ratio_test),
        "unknown": document.unknown and {"name": document.unknown[0], **writer.recording(document.unknown[1])},
    }


def _dataset(stored: Json, table: Table, others: tuple[Table, ...]) -> Dataset:
    painted = (pair := stored.get("painted")) and (str(pair[0]), tuple(map(str, pair[1])))
    own = {"label_column": stored["label_column"], "edited": bool(stored["edited"]), "painted": painted}
    return Dataset(table, **variables_from_json(stored), **own, others=others).prepared()


def _view(stored: Json, columns: int) -> View:
    pair, limits = stored["pair"] and tuple(stored["pair"]), stored["limits"] and Limits(*map(float, stored["limits"]))
    view = View(**stored)
    view = replace(
        view,
        stage=checked_stage(view.stage),
        options=dict(view.options),
        pair=pair,
        limits=limits,
        masses=tuple(map(float, stored["masses"])),
    )
    if view.colouring not in COLOURINGS or (pair and not set(pair) <= set(range(max(columns, 2)))):
        raise ValueError("the view does not suit the data")
    return view


def _document(contents: Json, data: Dataset, reader: RunReader) -> Document:
    def run_of(stored: Json) -> Run:
        start, origin = (stored[name] and reader.mixtures(stored[name])[0] for name in ("start", "origin"))
        plain = {name: stored[name] for name in ("kind", "seed", "first_iteration", "searched")}
        plain["fitted_to"] = (baseline := stored.get("fitted_to")) and Baseline(*map(float, baseline))
        steps, class_of = reader.steps(stored["steps"]), stored["groups"] and tuple(stored["groups"])
        plain["attempts"] = reader.mixtures(stored["attempts"]) if stored.get("attempts") else ()
        plain["classes"] = stored.get("classes") and classes_from_json(stored["classes"])
        return Run(method_from_json(stored["method"]), start, origin=origin, steps=steps, class_of=class_of, **plain)

    def optimum_of(stored: Json) -> Optimum:
        return Optimum(reader.steps(stored["steps"]), stored["times"], stored["flaw"])

    def candidate_of(stored: Json) -> Candidate:
        fit = (method_from_json(stored["method"]), optimum_of(stored["optimum"]))
        finish = bool(stored.get("final")), float(stored.get("surcharge", 0))  # version 1 has neither
        p_value = None if stored.get("p_value") is None else float(stored["p_value"])
        return Candidate(stored["k"], *fit, stored["scores"], stored["flaw"], *finish, p_value)

    if truth := contents.get("truth"):
        data = replace(data, drawn_from=reader.mixtures(truth)[0])
    run = contents["run"] and run_of(contents["run"])
    sweep, replicates, test = contents["sweep"], contents["bootstrap"], contents["ratio_test"]
    if contents["start"] not in STARTS or not 0 <= contents["half"] < 2 * max(len(run.steps) if run else 0, 1):
        raise ValueError("the playhead is not on the run")
    if run and run.classes:
        named = [contents["names"][place] for place in run.class_of or ()]
        trained = [run.classes.names[place] for place in run.classes.classifier.class_of]
        if named != trained or run.start is None or len(named) != run.start.k:
            raise ValueError("the classes are not those of the run")
    rule = dict(contents.get("cut_off", {}))
    return Document(
        data,
        int(contents["k"]),
        method_from_json(contents["method"]),
        contents["start"],
        int(contents["seed"]),
        tuple(map(str, contents["names"])),
        _view(contents["view"], len(data.outputs)),
        run,
        int(contents["half"]),
        tuple(map(run_of, contents["branches"])),
        tuple(map(optimum_of, contents["optima"])),
        sweep and Sweep(sweep["done"], sweep["criterion"], tuple(map(candidate_of, sweep["candidates"]))),
        replicates and (run.steps[replicates["step"]], Bootstrap(1.0, reader.mixtures(replicates["replicates"]))),
        test and RatioTest(**test | {"simulated": tuple(test["simulated"])}),
        (unknown := contents.get("unknown")) and (str(unknown["name"]), reader.recording(unknown)),
        cut_off=rule_for(rule.get("value"), rule.get("specificity"), len(data.columns), data.transform),
        grouping=(groups := contents.get("grouping"))
        and groups_from_json(groups, run.start.k if run and run.start else 0),
    )

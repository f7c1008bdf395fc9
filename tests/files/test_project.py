import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

import gmmviz
from gmmviz.files import project
from gmmviz.files.project import load_project, save_project
from gmmviz.workbench.dataset import Dataset
from gmmviz.workbench.document import Document


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "private-folder" / "table.csv"
    path.parent.mkdir()
    path.write_text("a,b\n1.5,2.5\n3.5,1.5\n0.5,7.5\n")
    return path


def test_a_project_names_no_folder_and_still_spares_its_source(source, tmp_path):
    before = source.read_bytes()
    save_project(Document(Dataset.of(gmmviz.read(source))), tmp_path / "work.gmmviz")
    with zipfile.ZipFile(tmp_path / "work.gmmviz") as archive:
        assert not any(b"private-folder" in archive.read(name) for name in archive.namelist())
    opened = load_project(tmp_path / "work.gmmviz")
    with pytest.raises(gmmviz.InputError, match="overwrite an input"):
        save_project(opened, source)
    with pytest.raises(gmmviz.InputError, match="overwrite an input"):
        gmmviz.fit(opened.data.table, 1).save(source)
    assert source.read_bytes() == before


def test_a_source_beside_its_project_is_found_again_after_a_move(source, tmp_path):
    save_project(Document(Dataset.of(gmmviz.read(source))), source.with_name("work.gmmviz"))
    moved = shutil.move(source.parent, tmp_path / "moved")
    assert load_project(moved / "work.gmmviz").data.table.source == moved / "table.csv"


def test_a_wide_tables_diagonal_and_tied_fits_are_stored_packed_and_open_whole(tmp_path):
    document = load_project(Path(__file__).parent / "stored" / "project-v3.gmmviz")
    save_project(document, tmp_path / "again.gmmviz")
    with zipfile.ZipFile(tmp_path / "again.gmmviz") as archive:
        assert json.loads(archive.read("project.json"))["version"] == 3
    again, X = load_project(tmp_path / "again.gmmviz").sweep.candidates, document.data.points.values
    assert [each.optimum.step.mixture.factors.packed_covariances.shape for each in again] == [(2, 1, 33), (1, 33, 33)]
    for before, after in zip(document.sweep.candidates, again, strict=True):
        step, mixture = before.optimum.step, after.optimum.step.mixture
        terms = [multivariate_normal(*each).logpdf(X) for each in zip(mixture.means, mixture.covariances, strict=True)]
        assert mixture == step.mixture
        assert logsumexp(terms, axis=0, b=mixture.weights[:, None]).sum() == pytest.approx(step.log_likelihood)
        np.testing.assert_allclose(mixture.score_samples(X).sum(), step.log_likelihood)


def test_a_project_too_large_to_open_again_does_not_replace_the_last(source, tmp_path, monkeypatch):
    document, path = Document(Dataset.of(gmmviz.read(source))), tmp_path / "work.gmmviz"
    save_project(document, path)
    before = path.read_bytes()
    monkeypatch.setattr(project, "MOST_UNPACKED_BYTES", 100)
    with pytest.raises(gmmviz.InputError, match="could not be opened again"):
        save_project(document, path)
    assert path.read_bytes() == before

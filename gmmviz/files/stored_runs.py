"""Runs of EM inside a project file: stacked arrays, so that every step comes back to the last bit."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

import numpy as np

from gmmviz.data.audio.mfcc import COLUMNS, Recording
from gmmviz.files.json_file import Json
from gmmviz.model.em import Step
from gmmviz.model.gaussians import Factors, Noise, diagonals
from gmmviz.model.mixture import Mixture

# In more columns than this, diagonal and shared covariances are stored packed, as they are held.
MOST_UNPACKED_COLUMNS = 32


class RunWriter:
    """Gathers the arrays, and gives the JSON that refers to them by name."""

    def __init__(self) -> None:
        self.arrays: dict[str, np.ndarray] = {}
        self.has_packed = False

    def mixtures(self, mixtures: Sequence[Mixture]) -> Json:
        name = f"mixtures{len(self.arrays) // 4}"
        self.arrays[f"{name}.weights"] = np.array([mixture.weights for mixture in mixtures])
        self.arrays[f"{name}.means"] = np.array([mixture.means for mixture in mixtures])
        factors = [mixture.factors for mixture in mixtures]
        if len({each.packed_covariances.shape for each in factors}) == 1 and factors[0].columns > MOST_UNPACKED_COLUMNS:
            matrices = [(each.packed_covariances, each.packed_whitening) for each in factors]
            self.has_packed |= matrices[0][0].size < mixtures[0].means.size * mixtures[0].columns
        else:
            matrices = [(each.covariances, each.whitening) for each in factors]
        for at, part in enumerate(("covariances", "whitening")):
            self.arrays[f"{name}.{part}"] = np.array([pair[at] for pair in matrices])
        return {"arrays": name, "noise": [mixture.noise and asdict(mixture.noise) for mixture in mixtures]}

    def steps(self, steps: Sequence[Step]) -> Json:
        figures = [[s.iteration, s.log_likelihood, s.objective, bool(s.converged), s.floored] for s in steps]
        distortions = [step.distortion for step in steps if step.distortion is not None]
        return self.mixtures([step.mixture for step in steps]) | {"figures": figures, "distortions": distortions}

    def recording(self, recording: Recording) -> Json:
        self.arrays["recording.frames"], self.arrays["recording.times"] = recording.frames, recording.times
        return {"seconds": recording.seconds}


class RunReader:
    """Raises ValueError for arrays that do not belong together: the compiled loops trust their shapes."""

    def __init__(self, array: Callable[[str], np.ndarray], columns: int) -> None:
        self._array, self._columns = array, columns

    def mixtures(self, stored: Json) -> tuple[Mixture, ...]:
        if not stored["noise"]:
            return ()
        parts = ("weights", "means", "covariances", "whitening")
        arrays = [np.ascontiguousarray(self._array(f"{stored['arrays']}.{part}"), dtype=float) for part in parts]
        count, k, columns = len(stored["noise"]), arrays[0].shape[-1], self._columns
        packings = (count, k, columns, columns), (count, k, 1, columns), (count, 1, columns, columns)
        allowed = [[(count, k), (count, k, columns), packing, packing] for packing in packings]
        if [array.shape for array in arrays] not in allowed or not all(np.isfinite(array).all() for array in arrays):
            raise ValueError("the parameters have the wrong shape")
        inverse_widths = np.array([diagonals(whitening) for whitening in arrays[3]])
        if not (inverse_widths > 0).all():
            raise ValueError("a covariance is not positive definite")
        log_dets = np.log(inverse_widths).sum(axis=2) + np.zeros((count, k))
        noises = (
            noise and Noise(noise["weight"], tuple(noise["low"]), tuple(noise["high"])) for noise in stored["noise"]
        )
        return tuple(
            Mixture.trusted(weights, means, Factors(covariances, whitening, log_det), noise)
            for weights, means, covariances, whitening, log_det, noise in zip(*arrays, log_dets, noises, strict=True)
        )

    def recording(self, stored: Json) -> Recording:
        frames, times = (np.asarray(self._array(f"recording.{part}"), dtype=float) for part in ("frames", "times"))
        if not len(times) or frames.shape != (*times.shape, len(COLUMNS)) or not np.isfinite(frames).all():
            raise ValueError("the recording has the wrong shape")
        return Recording(frames, times, float(stored["seconds"]))

    def steps(self, stored: Json) -> tuple[Step, ...]:
        distortions: list[float | None] = [*map(float, stored.get("distortions", ()))]
        distortions = distortions or [None] * len(stored["figures"])
        stages = zip(self.mixtures(stored), stored["figures"], distortions, strict=True)
        return tuple(
            Step(int(at), mixture, float(log_l), float(objective), bool(ended), tuple(map(int, floored)), distortion)
            for mixture, (at, log_l, objective, ended, floored), distortion in stages
        )

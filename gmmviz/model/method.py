"""Which variation of EM to run."""

from dataclasses import dataclass

from gmmviz.model.covariance import Family, family_named

LOCKABLE = ("weight", "mean", "covariance")


@dataclass(frozen=True)
class Method:
    """Plain values only, so that a method is saved and compared as it stands."""

    covariance: str = "full"
    hard: bool = False  # each row goes wholly to its likeliest component
    locks: frozenset[tuple[int, str]] = frozenset()  # (component, one of LOCKABLE), which the M-step leaves alone
    prior: float = 0.0  # the strength of the conjugate prior; 0 is maximum likelihood
    variational: bool = False  # variational Bayes with a Dirichlet-process prior
    noise: bool = False  # starts include a uniform noise component

    def __post_init__(self) -> None:
        object.__setattr__(self, "covariance", family_named(self.covariance).name)

    @property
    def family(self) -> Family:
        return family_named(self.covariance)

    def locked(self, part: str) -> list[int]:
        return sorted(component for component, locked in self.locks if locked == part)

    def n_parameters(self, k: int, columns: int) -> int:
        """The free parameters of K components, as BIC and AIC count them."""
        weights = max(k + self.noise - 1 - len(self.locked("weight")), 0)
        means = (k - len(self.locked("mean"))) * columns
        free = k - len(self.locked("covariance"))
        return weights + means + (self.family.n_parameters(free, columns) if free else 0)

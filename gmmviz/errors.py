"""The one exception that users are meant to see, and help with names that they have mistyped."""

from collections.abc import Collection

# What scikit-learn, pandas and mclust call some of our options.
OTHER_NAMES = {
    "n_components": "k", "components": "k", "clusters": "k", "g": "k", "random_state": "seed", "max_iter": "iterations",
    "tol": "tolerance", "sample_weight": "weights", "sep": "separator", "na_values": "missing",
}  # fmt: skip


class InputError(ValueError):
    """Something the user gave cannot be used. The message says what, where and what to do, in plain words."""


def likely_name(given: str, known: Collection[str]) -> str | None:
    """The keyword or flag among those `known` that was probably meant."""
    from difflib import get_close_matches

    def bare(name: str) -> str:
        return name.lstrip("-").replace("-", "_").lower()

    names = {bare(name): name for name in known}
    return next((names[name] for name in get_close_matches(OTHER_NAMES.get(bare(given), bare(given)), names, 1)), None)


def refuse_keywords(function: str, given: Collection[str], known: Collection[str]) -> None:
    """Raise Python's own error for any keyword that `function` does not take, and suggest one that it does."""
    for name in (name for name in given if name not in known):
        hint = f". Did you mean {meant!r}?" if (meant := likely_name(name, known)) else ""
        raise TypeError(f"{function}() got an unexpected keyword argument {name!r}{hint}")

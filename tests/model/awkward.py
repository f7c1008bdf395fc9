"""Fresh tables of the kinds on which mixture fitting goes wrong. Each maker returns (groups of rows, covariance)."""

import numpy as np


def rotation(random, columns):
    return np.linalg.qr(random.normal(size=(columns, columns)))[0]


def blobs(random, k, columns, rows=(40, 250), apart=7.0):
    centres = np.zeros((1, columns))
    while len(centres) < k:
        centre = random.uniform(-1, 1, columns) * apart * k ** (1 / columns)
        if np.linalg.norm(centres - centre, axis=1).min() > apart:
            centres = np.vstack([centres, centre])
    sizes = random.integers(*rows, size=k) + 8 * columns
    shapes = [random.uniform(0.5, 1.3, (columns, 1)) * rotation(random, columns) for _ in range(k)]
    return [random.normal(size=(n, columns)) @ shape + c for n, shape, c in zip(sizes, shapes, centres, strict=True)]


def plain(random):
    return blobs(random, random.integers(2, 7), random.choice([1, 2, 3, 6, 12])), "full"


def many(random):
    return blobs(random, random.integers(12, 31), random.choice([2, 3, 5]), (15, 120), 6.0), "full"


def sentinel(random):
    groups = blobs(random, random.integers(2, 5), columns := random.integers(1, 6))
    stray = np.tile(groups[0][0], (random.choice([1, 1, 2, 3]), 1))
    stray[:, random.integers(columns) :] = random.choice([-999, 9999, -99999, 1e9])
    return [*groups, stray], "full"


def pile(random):
    groups = blobs(random, random.integers(2, 5), random.integers(1, 5))
    place = groups[0][0] if random.random() < 0.5 else groups[-1].mean(axis=0)
    return [*groups[:-1], np.tile(place, (random.integers(15, 300), 1))], "full"


def line(random):
    groups = blobs(random, random.integers(2, 5), columns := random.integers(2, 4))
    along = random.uniform(-3, 3, (random.integers(12, 60), 1)) * rotation(random, columns)[0]
    return [*groups[:-1], groups[-1].mean(axis=0) + along], "full"


def cigars(random):
    columns, turn = (d := random.integers(2, 5)), rotation(random, d)
    widths, apart = np.append(random.uniform(8, 30), np.ones(columns - 1)), random.uniform(6, 9)
    groups = [
        (random.normal(size=(random.integers(80, 300), columns)) * widths + apart * i * np.eye(columns)[1]) @ turn
        for i in range(random.integers(2, 5))
    ]
    return groups, random.choice(["tied", "full"])


def halo(random):
    groups = blobs(random, random.integers(1, 3), columns := random.integers(1, 6), (200, 600), 40.0)
    wide = random.normal(size=(random.integers(150, 600), columns)) * random.uniform(4, 10)
    return [*groups, wide + groups[0].mean(axis=0)], "full"


def rare(random):
    groups = blobs(random, random.integers(2, 5), columns := random.integers(1, 6), (600, 2500))
    return [*groups[:-1], groups[-1][: 3 * columns + random.integers(6, 20)]], "full"


def noisy_columns(random):
    groups = blobs(random, random.integers(2, 5), 2)
    extra = random.integers(1, 7)
    units = 10 ** random.uniform(-4, 4, 2 + extra)
    padded = [np.hstack([group, random.normal(size=(len(group), extra))]) * units for group in groups]
    return padded, random.choice(["full", "diag", "tied"])


def tight(random):
    groups = blobs(random, random.integers(3, 7), random.integers(1, 4))
    return [group + group.mean(axis=0) * 10 ** random.uniform(1, 4) for group in groups], "full"


def flat_column(random):
    groups = blobs(random, random.integers(2, 5), columns := random.integers(2, 5))
    mix = random.normal(size=(columns, 1)) * random.integers(2)
    return [np.hstack([group, group @ mix + 7]) for group in groups], "full"


def rounded(random):
    return [group.round() for group in blobs(random, random.integers(2, 4), 2, (150, 600))], "full"


# Each kind, and the finding that it must raise.
KINDS = {
    plain: None,
    many: None,
    cigars: None,
    halo: None,
    rare: None,
    noisy_columns: None,
    tight: None,
    sentinel: {"collapsed_component"},
    pile: {"collapsed_component"},
    line: {"collapsed_component"},
    flat_column: {"constant_column", "collinear_columns"},
}


def table(kind, seed):
    """Shuffled rows, their true groups, and the covariance family."""
    random = np.random.default_rng(seed)
    groups, covariance = kind(random)
    labels = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    order = random.permutation(len(labels))
    return np.vstack(groups)[order], labels[order], str(covariance)

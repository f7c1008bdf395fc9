"""Many points as an image. Each pixel is given to one point once per view; a frame then only colours those owners."""

from dataclasses import dataclass

import numpy as np

from gmmviz.arrays import Bytes, Floats, Integers
from gmmviz.model.kernels import load_or_interpret
from gmmviz.scene.frame import Limits

# A point with no neighbours is drawn about this large, so that it is seen.
LEAST_LONELY_RADIUS = 2.2
# The densest pixel is mixed this far towards the theme's ink, so that a solid cloud still shows where its mass is.
DEEPEST_SHADE = 0.55


@dataclass(frozen=True, eq=False)
class Raster:
    shape: tuple[int, int]
    owners: Integers  # the points that own a pixel
    places: Integers  # the covered pixels; then for each of them:
    slots: Integers  # its owner's place in `owners`
    opacity: Bytes
    shade: Bytes

    @classmethod
    def of(cls, points: Floats, limits: Limits, shape: tuple[int, int], radius: float, pixel_ratio: float) -> "Raster":
        """`points` (n, 2) must be finite, and `shape` and `radius` are in device pixels."""
        cover, owner_of = np.zeros(shape, dtype=np.float32), np.empty(shape, dtype=np.int32)
        mapping = (float(limits.left), shape[1] / limits.width, float(limits.top), shape[0] / limits.height)
        stamp = load_or_interpret("raster", 2, len(points)).stamp
        stamp(points, mapping, radius, max(radius, LEAST_LONELY_RADIUS * pixel_ratio), cover, owner_of)
        places = np.flatnonzero(cover.ravel() > 0)
        depth, owned_by = cover.take(places), owner_of.take(places)
        owning = np.zeros(len(points), dtype=bool)
        owning[owned_by] = True
        owners = np.flatnonzero(owning)
        slot_of = np.empty(len(points), dtype=np.int32)
        slot_of[owners] = np.arange(len(owners))
        # The scale follows the bulk of the pixels, so that one pile of duplicates does not flatten the rest.
        deepest = max(float(np.quantile(depth[:: 1 + len(depth) // 5000], 0.995)) if len(depth) else 0.0, 12.0)
        density = np.log(np.clip(depth, 1, deepest)) / np.float32(np.log(deepest))
        opacity = np.minimum(depth, 1) * np.minimum(0.7 + 0.8 * density, 1)
        shade = DEEPEST_SHADE * density * density * density
        return cls(
            shape, owners, places, slot_of.take(owned_by), (255 * opacity).astype("u1"), (255 * shade).astype("u1")
        )

    def painted(self, colours: Bytes, ink: tuple[int, ...]) -> Bytes:
        """The image, given (owners, RGB)."""
        pixels = np.zeros((*self.shape, 4), dtype=np.uint8)
        paint = load_or_interpret("raster", 2, len(self.owners)).paint
        paint(self.places, self.slots, self.opacity, self.shade, colours, ink, pixels.reshape(-1, 4))
        return pixels

"""`RayScene`: the core's queries on a Blender scene, with its cameras and lights."""

import math
from collections.abc import Iterator
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
from mathutils import Matrix, Vector
from numpy.typing import ArrayLike

from ...core import Hits, Trace, Visits
from ...core.arrays import Array
from ...core.sampling import Emitter, ShadowRays, View, shadow_batches
from ...core.sampling.rays import CAMERA
from .live import LiveScene
from .read.cameras import image_size, read_camera, view_through
from .read.lights import Light, read_light
from .read.placing import read_placed
from .results import SceneHit, SceneHits
from .shadows import Shadows, cast_shadows
from .snapshot import Snapshot
from .track.handles import find_object

_SHADOW_RAYS_A_BATCH = 2**19


class RayScene(LiveScene):
    """Casts rays at the evaluated scene, as it is at the moment of each query.

    Queries take the core's arguments. With no `mask=` they meet everything that the mode shows;
    `CAMERA`, `SHADOW` and `BOUNCE` honour the objects' ray visibility.
    """

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def cast(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        t_min: ArrayLike = 0.0,
        t_max: ArrayLike = math.inf,
        **options: Any,
    ) -> SceneHits:
        """The nearest hit of each ray. Options: `count`, `mask`, `cull_backfaces`, `any_hit`."""
        snapshot = self.snapshot
        return self._named(
            self._trees.core.cast(origins, directions, t_min, t_max, **options), snapshot
        )

    def cast_all(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        t_min: ArrayLike = 0.0,
        t_max: ArrayLike = math.inf,
        **options: Any,
    ) -> SceneHits:
        """Each crossing once, by `ray` and then by `t`."""
        snapshot = self.snapshot
        hits = self._trees.core.cast_all(origins, directions, t_min, t_max, **options)
        return SceneHits(**vars(hits), snapshot=snapshot)

    def occluded(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        t_min: ArrayLike = 0.0,
        t_max: ArrayLike = math.inf,
        **options: Any,
    ) -> Array:
        """(n,) bool: whether each ray hits anything."""
        return self.core.occluded(origins, directions, t_min, t_max, **options)

    def profile(self, *rays: ArrayLike, **options: Any) -> tuple[SceneHits, Visits]:
        """`cast` with counts, and the work done inside each instance that a ray entered."""
        snapshot = self.snapshot
        hits, visits = self._trees.core.profile(*rays, **options)
        return self._named(hits, snapshot), visits

    def trace(
        self,
        origin: ArrayLike,
        direction: ArrayLike,
        t_min: float = 0.0,
        t_max: float = math.inf,
        **options: Any,
    ) -> Trace:
        """Every test of one ray. Its `hit` is a `SceneHit` or None."""
        snapshot = self.snapshot
        trace = self._trees.core.trace(origin, direction, t_min, t_max, **options)
        self._record(1, trace.box_tests, trace.triangle_tests)
        return replace(trace, hit=trace.hit and SceneHit(**vars(trace.hit), snapshot=snapshot))

    def ray_cast(
        self, origin: Any, direction: Any, distance: float = math.inf
    ) -> tuple[bool, Any, Any, int, Any, Any]:
        """(hit, location, normal, face, object, matrix), as from Blender's `Scene.ray_cast`.

        `distance` is in world units, whatever the length of `direction`.
        """
        snapshot = self.snapshot
        if distance is not math.inf:
            if not (isinstance(distance, Real) and float(distance) >= 0):
                raise ValueError(
                    f"distance must be a number of at least 0, not {distance!r}; "
                    "unlike Scene.ray_cast, this takes no depsgraph"
                )
            distance /= math.hypot(*direction) or 1.0  # the core refuses a zero direction
        hit = self._trees.core.nearest(origin, direction, 0.0, distance)
        if hit is None:
            return False, Vector(), Vector(), -1, None, Matrix()
        part = snapshot.part(hit.instance)
        face = part.data.faces.item(hit.triangle)
        matrix = Matrix(snapshot.transforms[hit.instance].tolist())
        return True, Vector(hit.position), Vector(hit.normal), face, part.object.get(), matrix

    def view(self, camera: Any = None, width: int | None = None, height: int | None = None) -> View:
        """A camera (an object or its name) and an image size; the scene's own by default."""
        scene, view_layer = self._evaluate()
        if camera is None and scene.camera is None:
            raise ValueError(f"scene {scene.name!r} has no camera; pass one, or use framing_view()")
        camera = find_object(scene.camera if camera is None else camera, "CAMERA")
        size = image_size(scene, width, height)
        if self._mode == "render":
            self._refresh()
        placed = self._render_cameras.get(camera.session_uid)
        placed = placed or read_placed(camera, view_layer.depsgraph, read_camera)
        return view_through(placed, scene.render, *size)

    def framing_view(self, width: int | None = None, height: int | None = None) -> View:
        """A three-quarter view of everything, for a scene with no camera."""
        return View.framing(self.core.bounds, *image_size(self.scene, width, height))

    def camera_rays(
        self, camera: Any = None, width: int | None = None, height: int | None = None
    ) -> tuple[Array, Array]:
        """(origins, unit directions) through the pixel centres, row by row from the top."""
        rays = self._as_view(camera, width, height).rays()
        return rays.origins, rays.directions

    def cast_camera(
        self,
        camera: Any = None,
        width: int | None = None,
        height: int | None = None,
        **options: Any,
    ) -> SceneHits:
        """What each pixel shows: `camera_rays` cast with clipping and camera visibility."""
        return self.cast(*self._as_view(camera, width, height).rays(), mask=CAMERA, **options)

    @property
    def lights(self) -> tuple[Light, ...]:
        """Every light that the mode shows, with each placement of an instanced one."""
        return self.snapshot.lights

    def light(self, light: Any) -> Light:
        """The `Light` for an object, a name or an `Emitter`. A hidden light may be asked for."""
        if isinstance(light, Light):
            return light
        if isinstance(light, Emitter):
            return Light(object=None, emitter=light)
        obj = find_object(light, "LIGHT")
        placements = [each for each in self.lights if each.is_of(obj.session_uid)]
        if placements:
            return min(placements, key=lambda each: each.instancer is not None)
        return read_placed(obj, self._evaluate()[1].depsgraph, read_light)

    def shadows(
        self, hits: SceneHits, light: Any, samples: int = 1, *, seed: int = 0, count: bool = False
    ) -> Shadows:
        """How much of a light reaches each hit. One sample gives the hard shadow of its centre."""
        light, snapshot = self.light(light), self.snapshot
        batches = self._shadow_batches(hits, light, samples, seed, _SHADOW_RAYS_A_BATCH)
        shadows = cast_shadows(self._trees.core, snapshot, light, hits.hit, batches, count)
        if shadows.box_tests is not None and shadows.triangle_tests is not None:
            self._record(shadows.rays, shadows.box_tests.sum(), shadows.triangle_tests.sum())
        return shadows

    def shadow_rays(
        self, hits: SceneHits, light: Any, samples: int = 1, *, seed: int = 0
    ) -> ShadowRays:
        """The very rays that `shadows` casts, to trace or profile with `any_hit=True`."""
        self._refresh()
        return next(self._shadow_batches(hits, self.light(light), samples, seed, None))

    def _shadow_batches(
        self, hits: SceneHits, light: Light, samples: int, seed: int, max_rays: int | None
    ) -> Iterator[ShadowRays]:
        if not isinstance(hits, Hits):
            raise ValueError(f"hits must be the result of a cast, not a {type(hits).__name__}")
        receives = None
        if light.receivers is not None:
            admitted = np.append(light.receivers.admits(hits.snapshot.parts), False)
            receives = admitted[hits.snapshot.parts_of(hits.instance)]
        mask = self._trees.shadow_mask(light.blockers) if light.casts_shadows else 0
        return shadow_batches(
            hits, light.emitter, samples, seed, receives=receives, mask=mask, max_rays=max_rays
        )

    def _as_view(self, camera: Any, width: int | None, height: int | None) -> View:
        return camera if isinstance(camera, View) else self.view(camera, width, height)

    def _named(self, hits: Hits, snapshot: Snapshot) -> SceneHits:
        if hits.box_tests is not None and hits.triangle_tests is not None:
            self._record(len(hits), hits.box_tests.sum(), hits.triangle_tests.sum())
        return SceneHits(**vars(hits), snapshot=snapshot)

    def _record(self, rays: int, box_tests: int, triangle_tests: int) -> None:
        if self.history:
            record = self.history[-1]
            record.rays += rays
            record.box_tests += int(box_tests)
            record.triangle_tests += int(triangle_tests)

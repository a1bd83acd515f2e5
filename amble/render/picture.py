"""One picture: the ground or the water, the light, and the body."""

import numpy as np
from numpy.typing import NDArray

from amble.physics.voxel import ground as kinds
from amble.physics.voxel.ground import Ground, height_at
from amble.render.camera import Camera, Floats, fitted_to
from amble.render.floor import LAND, WATER, draw_floor
from amble.render.raster import rasterise
from amble.render.shading import SAMPLES, Faces, draw_faces
from amble.render.shadows import drape_of, floor_stain, sun_view
from amble.render.skin import Skin, VoxelSkin
from amble.render.sparks import draw_light, draw_specks
from amble.render.terrain import draw_terrain, hide

Frame = NDArray[np.uint8]  # (height, width, 3)

FLOOR, SEA = (Ground(kind, np.float32(0), np.float32(1)) for kind in (kinds.FLAT, kinds.WATER))


def is_terrain(ground: Ground) -> bool:
    return ground.kind not in (kinds.FLAT, kinds.WATER)


def _lit_faces(
    skin: Skin, vertices: Floats, points: Floats, camera: Camera, ground: Ground
) -> Faces:
    corners = vertices[skin.quads]
    normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    to_sun, to_eye = -camera.sun_axes[2], -camera.axes[2]
    facing = np.maximum(normals @ to_sun, 0)
    halfway = (to_sun + to_eye) / np.linalg.norm(to_sun + to_eye)
    sky = 0.58 + 0.10 * normals[:, 2] + 0.14 * (normals @ to_eye)
    heights = vertices[:, 2] - height_at(ground, vertices[:, 0], vertices[:, 1])
    near_floor = 1 - 0.22 * np.exp(-np.maximum(heights[skin.quads], 0) / 0.8)
    return Faces(
        skin.quads,
        points,
        ambient=sky[:, None] * skin.openness * near_floor,
        direct=0.46 * facing,
        gloss=0.10 * np.maximum(normals @ halfway, 0) ** 16,
        colours=skin.colours,
        shadow_bias=1 + 3 / np.maximum(facing, 0.08),
    )


def _is_in_front(light: Floats, skin: Skin, vertices: Floats, camera: Camera) -> bool:
    """Of a voxel body. Limbs sprawl too far from their middle for this test to suit boxes."""
    return isinstance(skin, VoxelSkin) and (light - vertices.mean(axis=0)) @ camera.axes[2] < 0


def draw(
    skin: Skin,
    vertices: Floats,
    camera: Camera,
    width: int,
    height: int,
    ground: Ground = FLOOR,
    light: Floats | None = None,
) -> Frame:
    camera = fitted_to(camera, ground) if is_terrain(ground) else camera
    image, ray, depths = np.empty((height, width, 3), np.uint8), camera.sun_axes[2], None
    if is_terrain(ground):
        depths = draw_terrain(image, camera, ground, drape_of(vertices, skin.quads, ray, ground))
    else:
        palette = LAND if ground.kind == kinds.FLAT else WATER
        draw_floor(image, camera, floor_stain(vertices, skin.quads, ray), palette)
    if ground.kind == kinds.WATER:
        draw_specks(image, camera)
    in_front = light is not None and _is_in_front(light, skin, vertices, camera)
    if light is not None and not in_front:
        draw_light(image, camera, light)
    pixels = camera.project(vertices, width, height)
    left, top = (
        np.clip(np.floor(pixels[:, :2].min(axis=0)), 0, (width, height)).astype(int).tolist()
    )
    right, low = (
        np.clip(np.ceil(pixels[:, :2].max(axis=0)), 0, (width, height)).astype(int).tolist()
    )
    points = (pixels - [left, top, 0]) * [SAMPLES, SAMPLES, 1]
    nearness, seen = rasterise(points, skin.quads, (right - left) * SAMPLES, (low - top) * SAMPLES)
    if depths is not None:
        hide(seen, nearness, left, top, depths)
    sun = sun_view(vertices, skin.quads, camera.sun_axes)
    draw_faces(image, left, top, seen, _lit_faces(skin, vertices, points, camera, ground), sun)
    if light is not None and in_front:
        draw_light(image, camera, light)
    return image

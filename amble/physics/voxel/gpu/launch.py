"""Running voxel trials on the GPU, while the CPU gets the next ones ready."""

import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from amble.creatures.boxes import Floats
from amble.creatures.voxel import VoxelCreature
from amble.parallel import thread_map
from amble.physics.trajectory import Trajectory, check_record_size
from amble.physics.voxel import layout as at
from amble.physics.voxel.assembly import PRECISE, Accuracy, assemble
from amble.physics.voxel.gpu import episode, hardware
from amble.physics.voxel.gpu.batch import COLD_PITCH, HOT_PITCH, Entry, pack, pack_brains
from amble.physics.voxel.gpu.contacts import MAX_PARTNERS
from amble.physics.voxel.gpu.episode import MAX_THREADS, Workspace
from amble.physics.voxel.kinship import kinship
from amble.physics.voxel.nerves import nerves_of
from amble.physics.voxel.simulation import in_si_units
from amble.physics.voxel.upkeep import FRAME_FIELDS, TICKS_PER_CYCLE
from amble.worlds import World

_WARP = 32
_BODIES_A_LAUNCH, _BYTES_A_LAUNCH, _LAUNCHES_IN_FLIGHT = 512, 2**29, 3
_BYTES_A_VOXEL = 600  # At most, without frames.


class Job(NamedTuple):
    creature: VoxelCreature
    world: World
    on_land: bool
    to_light_m: Floats  # From the body's centre at the start; NaN for no light.
    first_frame: int | None  # The first tick at which each voxel is recorded.

    @property
    def ticks(self) -> int:
        return round(self.world.total_cycles * TICKS_PER_CYCLE)


class Outcome(NamedTuple):
    """The path runs from the job's first frame, if it has one, until the end or a blow-up."""

    path: Trajectory
    diverged: bool


def _hot_bytes(voxels: int) -> int:
    return 4 * HOT_PITCH * (voxels + 1)


def entry_of(job: Job, accuracy: Accuracy) -> Entry:
    creature, world = job.creature, job.world
    body = assemble(creature, world, accuracy, job.on_land)
    voxels, nerves = np.arange(len(body.mass)), None
    order, slabs = voxels if world.self_collision else voxels[:0], body.cells[:, 0].copy()
    outer, kin = kinship(body.neighbours, order, slabs, world.kin_links, True)
    if creature.brain:
        nerves = nerves_of(creature, body, voxels, accuracy == PRECISE)
        nerves.light[:] = body.centre + job.to_light_m / world.voxel_size
    first_frame = job.ticks + 1 if job.first_frame is None else job.first_frame
    check_record_size((job.ticks + 1 - first_frame, len(voxels), FRAME_FIELDS))
    settle_ticks = round(world.settle_cycles * TICKS_PER_CYCLE)
    return Entry(body, outer, kin, nerves, settle_ticks, job.ticks, first_frame)


def _uploaded(value: Any, stream: Any) -> Any:
    if isinstance(value, tuple):
        return type(value)(*(_uploaded(each, stream) for each in value))
    return cuda.to_device(value, stream)


class Launch:
    """Trials that start together, in one call of the kernel, on a stream of their own."""

    def __init__(self, entries: Sequence[Entry], on_chip: bool) -> None:
        self._entries, self._stream = entries, cuda.stream()
        sizes = [len(entry.body.mass) for entry in entries]
        empty, voxels = partial(cuda.device_array, stream=self._stream), sum(sizes)
        self._work = Workspace(
            hot=empty(1 if on_chip else HOT_PITCH * (voxels + len(sizes)), np.float32),
            cold=empty(COLD_PITCH * voxels + at.ROWS, np.float32),
            partners=empty((voxels, MAX_PARTNERS), np.uint32),
            centres=empty((sum(entry.ticks + 1 for entry in entries), 4), np.float64),
            frames=empty((1 + sum(e.frame_rows for e in entries), FRAME_FIELDS), np.float32),
            ticks_done=empty(len(entries), np.int64),
        )
        given = (_uploaded(packed(entries), self._stream) for packed in (pack, pack_brains))
        self._arguments = *given, self._work
        rounds = -(-max(sizes) // MAX_THREADS)
        threads = -(-max(sizes) // (rounds * _WARP)) * _WARP
        kernel = hardware.ready(episode.on_chip if on_chip else episode.off_chip, self._arguments)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*Grid size")  # A small population is no mistake.
            configured = kernel[
                len(entries), threads, self._stream, on_chip * _hot_bytes(max(sizes))
            ]
        configured(*self._arguments)

    def results(self) -> Iterator[tuple[Floats, at.Table]]:
        """Each trial's rows of centres until any blow-up, and its frames."""
        centres, frames, ticks_done = (a.copy_to_host(stream=self._stream) for a in self._work[3:])
        self._stream.synchronize()
        for entry, done in zip(self._entries, ticks_done.tolist(), strict=True):
            own = frames[: entry.frame_rows].reshape(-1, len(entry.body.mass), FRAME_FIELDS)
            yield centres[: done + 1], own[: max(done + 1 - entry.first_frame, 0)]
            centres, frames = centres[entry.ticks + 1 :], frames[entry.frame_rows :]


def _groups(jobs: Sequence[Job]) -> Iterator[tuple[list[int], bool]]:
    """Jobs of like size, largest first, and whether they fit on chip."""
    sizes, room = (
        [np.count_nonzero(job.creature.materials) for job in jobs],
        hardware.shared_bytes(),
    )
    group: list[int] = []
    fits, used = True, 0
    for number in sorted(range(len(jobs)), key=lambda number: -sizes[number]):
        job, voxels = jobs[number], sizes[number]
        frames = 0 if job.first_frame is None else job.ticks + 1 - job.first_frame
        needed = voxels * (_BYTES_A_VOXEL + 4 * FRAME_FIELDS * frames) + 32 * job.ticks
        full = len(group) == _BODIES_A_LAUNCH or used + needed > _BYTES_A_LAUNCH
        if group and (full or fits != (_hot_bytes(voxels) <= room)):
            yield group, fits
            group, used = [], 0
        group.append(number)
        fits, used = _hot_bytes(voxels) <= room, used + needed
    if group:
        yield group, fits


def simulate(
    jobs: Sequence[Job], accuracy: Accuracy, workers: int | None
) -> Iterator[tuple[int, Outcome]]:
    """Each job's number and outcome, as they come."""
    flying: deque[tuple[list[int], list[Entry], Launch]] = deque()

    def landed() -> Iterator[tuple[int, Outcome]]:
        numbers, entries, launch = flying.popleft()
        for number, entry, (centres, frames) in zip(
            numbers, entries, launch.results(), strict=True
        ):
            job, first = jobs[number], jobs[number].first_frame or 0
            light_m = job.to_light_m
            if not np.isnan(light_m[0]):
                light_m = light_m + entry.body.centre * job.world.voxel_size
            path = in_si_units(job.world, first, centres[first:], frames, light_m)
            yield number, Outcome(path, len(centres) <= entry.ticks)

    for numbers, fits in _groups(jobs):
        entries = list(
            thread_map(lambda number: entry_of(jobs[number], accuracy), numbers, workers)
        )
        flying.append((numbers, entries, Launch(entries, fits)))
        if len(flying) == _LAUNCHES_IN_FLIGHT:
            yield from landed()
    while flying:
        yield from landed()

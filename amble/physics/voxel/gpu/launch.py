"""Running voxel trials on the GPU. A few launches overlap, so that the CPU's share is hidden."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from amble.creatures.boxes import Floats
from amble.creatures.voxel import VoxelCreature
from amble.parallel import thread_map
from amble.physics.trajectory import Outcome, check_record_size
from amble.physics.voxel import layout as at
from amble.physics.voxel.assembly import PRECISE, Accuracy, assemble
from amble.physics.voxel.gpu import episode, hardware
from amble.physics.voxel.gpu.batch import COLD_PITCH, GROUP, HOT_PITCH, Entry, pack, pack_brains
from amble.physics.voxel.gpu.contacts import MAX_PARTNERS
from amble.physics.voxel.gpu.episode import MAX_THREADS, Workspace
from amble.physics.voxel.gpu.memory import Arena, borrowed_arena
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


def _hot_bytes(voxels: int) -> int:
    return 4 * HOT_PITCH * (voxels + 1)


def entry_of(job: Job, accuracy: Accuracy) -> Entry:
    creature, world = job.creature, job.world
    body = assemble(creature, world, accuracy, job.on_land)
    voxels, nerves = np.arange(len(body.mass)), None
    order, slabs = voxels if world.self_collision else voxels[:0], body.cells[:, 0].copy()
    outer, kin = kinship(body.neighbours, order, slabs, world.kin_links, GROUP, True)
    if creature.brain:
        nerves = nerves_of(creature, body, voxels, accuracy == PRECISE)
        nerves.light[:] = body.centre + job.to_light_m / world.voxel_size
    first_frame = job.ticks + 1 if job.first_frame is None else job.first_frame
    check_record_size((job.ticks + 1 - first_frame, len(voxels), FRAME_FIELDS))
    settle_ticks = round(world.settle_cycles * TICKS_PER_CYCLE)
    return Entry(body, outer, kin, nerves, settle_ticks, job.ticks, first_frame)


def workspace(entries: Sequence[Entry], on_chip: bool, arena: Arena) -> Workspace:
    voxels = sum(len(entry.body.mass) for entry in entries)
    return Workspace(
        hot=arena.empty((1 if on_chip else HOT_PITCH * (voxels + len(entries)),), np.float32),
        cold=arena.empty((COLD_PITCH * voxels + at.ROWS,), np.float32),
        partners=arena.empty((voxels, MAX_PARTNERS), np.uint32),
        centres=arena.empty((sum(entry.ticks + 1 for entry in entries), 4), np.float64),
        frames=arena.empty((1 + sum(e.frame_rows for e in entries), FRAME_FIELDS), np.float32),
        ticks_done=arena.empty((len(entries),), np.int64),
    )


def launch(entries: Sequence[Entry], on_chip: bool) -> Iterator[tuple[Floats, at.Table]]:
    """In one call of the kernel: each trial's rows of centres until any blow-up, and its frames."""
    largest = max(len(entry.body.mass) for entry in entries)
    rounds = -(-largest // MAX_THREADS)
    threads = -(-largest // (rounds * _WARP)) * _WARP
    with borrowed_arena() as arena:
        work: Any = workspace(entries, on_chip, arena)
        hardware.start(
            episode.on_chip if on_chip else episode.off_chip,
            (len(entries), threads, arena.stream, on_chip * _hot_bytes(largest)),
            (arena.upload(pack(entries)), arena.upload(pack_brains(entries)), work),
        )
        arena.stream.synchronize()
        centres, frames, ticks_done = (each.copy_to_host(stream=arena.stream) for each in work[3:])
        arena.stream.synchronize()
    for entry, done in zip(entries, ticks_done.tolist(), strict=True):
        own = frames[: entry.frame_rows].reshape(-1, len(entry.body.mass), FRAME_FIELDS)
        yield centres[: done + 1], own[: max(done + 1 - entry.first_frame, 0)]
        centres, frames = centres[entry.ticks + 1 :], frames[entry.frame_rows :]


def _groups(jobs: Sequence[Job]) -> Iterator[tuple[list[int], bool]]:
    """Jobs of like size, largest first, and whether they fit on chip."""
    sizes = [int(np.count_nonzero(job.creature.materials)) for job in jobs]
    room = hardware.shared_bytes()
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


def _outcome(job: Job, entry: Entry, centres: Floats, frames: at.Table) -> Outcome:
    light_m, first = job.to_light_m, job.first_frame or 0
    if not np.isnan(light_m[0]):
        light_m = light_m + entry.body.centre * job.world.voxel_size
    path = in_si_units(job.world, first, centres[first:], frames, light_m)
    return Outcome(path, len(centres) <= entry.ticks)


def simulate(jobs: Sequence[Job], accuracy: Accuracy) -> Iterator[tuple[int, Outcome]]:
    """Each job's number and outcome, the largest bodies first."""

    def run(group: tuple[list[int], bool]) -> list[tuple[int, Outcome]]:
        numbers, on_chip = group
        entries = [entry_of(jobs[number], accuracy) for number in numbers]
        done = zip(numbers, entries, launch(entries, on_chip), strict=True)
        return [(number, _outcome(jobs[number], entry, *rows)) for number, entry, rows in done]

    for outcomes in thread_map(run, _groups(jobs), _LAUNCHES_IN_FLIGHT, ahead=2):
        yield from outcomes

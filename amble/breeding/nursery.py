"""Making a litter from any encoding: children that are usable, and that can be told apart."""

import threading
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from amble.breeding.clips import Clip
from amble.creatures.kinds import Creature
from amble.creatures.spaces import BodySpace
from amble.encodings.biomorph_drawing import to_svg
from amble.encodings.biomorphs import Biomorph
from amble.encodings.learned.base import Learned
from amble.envs.trials import trial_for
from amble.errors import InputError
from amble.parallel import thread_map
from amble.runs.experiment import Experiment
from amble.runs.folder import map_at

LITTER_SIZE = 9
_TRIES, _ROUNDS = 30, 3  # Genomes decoded for each child, and children simulated for each place.
_VISIBLE_SHARE = 0.03  # Of a body's voxels.
_CLIPS_KEPT = 3 * LITTER_SIZE + 1


class _Candidate(NamedTuple):
    stored: bytes
    look: Any  # A creature, or a drawing.


class Nursery:
    """Genomes come and go in their stored form."""

    def __init__(self, experiment: Experiment, workers: int) -> None:
        self.experiment, self.workers = experiment, workers
        self._encoding = experiment.new_encoding(experiment.space)
        if isinstance(self._encoding, Learned):
            self._encoding.load(map_at(experiment.map or ""))
        self.draws = isinstance(self._encoding, Biomorph)
        self._lock = threading.RLock()  # No encoding promises to be safe in threads.
        self.clip = lru_cache(_CLIPS_KEPT)(self._new_clip)

    def _genome(self, stored: bytes) -> Any:
        try:
            return self._encoding.from_bytes(stored)
        except (ValueError, KeyError, TypeError, EOFError) as error:
            raise InputError(f"a stored genome is damaged: {error}") from None

    def creature(self, stored: bytes) -> Creature:
        """With its task and world."""
        with self._lock:
            made: Creature = self._encoding.phenotype(self._genome(stored))
        return made.in_world(self.experiment.world, self.experiment.task)  # type: ignore[arg-type]

    def drawing(self, stored: bytes) -> str:
        return to_svg(self._genome(stored))

    def _new_clip(self, stored: bytes) -> Clip:
        return Clip(trial_for(self.creature(stored), self.experiment.task))

    def _clip_if_sound(self, stored: bytes) -> Clip | None:
        try:
            return self.clip(stored)
        except InputError:
            return None

    def _candidate(self, genome: Any, drawn: bool) -> _Candidate:
        look = to_svg(genome) if drawn else self._encoding.phenotype(genome)
        return _Candidate(self._encoding.to_bytes(genome), look)

    def _differ(self, first: Any, second: Any) -> bool:
        if isinstance(first, str):
            return bool(first != second)
        space = self._encoding.space
        least = _VISIBLE_SHARE * space.work(first) if isinstance(space, BodySpace) else 0
        return space.distance(first, second) > least

    def _children(
        self, parent: bytes | None, strength: int, drawn: bool, rng: np.random.Generator
    ) -> Iterator[bytes]:
        """A child that looks like its parent or a sibling mutates on; an unusable one restarts."""
        encoding = self._encoding
        mutate = encoding.step if isinstance(encoding, Biomorph) else encoding.mutate
        origin: Any = None if parent is None else self._genome(parent)
        seen = [] if origin is None else [self._candidate(origin, drawn).look]
        while True:
            genome, steps, usable = origin, strength, None
            for _ in range(_TRIES):
                if origin is None:
                    genome = encoding.random(rng)
                for _ in range(0 if origin is None else steps):
                    genome = mutate(genome, rng)
                child = self._candidate(genome, drawn)
                if not drawn and child.look.fault:
                    genome, steps = origin, strength
                    continue
                usable, steps = child, 1
                if all(self._differ(child.look, other) for other in seen):
                    break
            stored, look = usable or child
            seen.append(look)
            yield stored

    def litter(
        self, parent: bytes | None, strength: int, drawn: bool, rng: np.random.Generator
    ) -> list[bytes]:
        """Mutants of `parent`, each `strength` mutations or more away; with none, random genomes.

        Unless they are `drawn`, those that blow up, lie still or move just as another does are
        replaced. Fitness plays no part.
        """
        children = self._children(parent, strength, drawn, rng)
        own = None if parent is None or drawn else self._clip_if_sound(parent)
        shown = [own] if own else []
        kept, dull, failed = list[bytes](), list[bytes](), list[bytes]()
        for _ in range(_ROUNDS):
            with self._lock:
                batch = list(islice(children, LITTER_SIZE - len(kept)))
            if drawn:
                return batch
            clips = thread_map(self._clip_if_sound, batch, self.workers)
            for child, clip in zip(batch, clips, strict=True):
                if clip and clip.moves and not any(map(clip.resembles, shown)):
                    kept.append(child)
                    shown.append(clip)
                else:
                    (dull if clip else failed).append(child)
        return [*kept, *dull, *failed][:LITTER_SIZE]

"""Drawing, mutating and mating expression trees."""

from dataclasses import dataclass

import numpy as np

from amble.creatures.trees import Node, Tree, arity, subtree_end
from amble.encodings.chance import pick

_LEAF_CHANCE = 0.3  # That a tree which is not full ends early.
_INNER_CHANCE = 0.9  # That a cut is at a function. Most nodes are leaves, whose swap does little.
_NEW_BRANCH_DEPTH = 2
_LARGEST_CONSTANT = 1e6


def _cut(tree: Tree, rng: np.random.Generator) -> slice:
    inner = len(tree) > 1 and rng.random() < _INNER_CHANCE
    start = pick([place for place, node in enumerate(tree) if bool(arity(node)) == inner], rng)
    return slice(start, subtree_end(tree, start))


def _spliced(tree: Tree, cut: slice, branch: Tree) -> Tree:
    return tree[: cut.start] + branch + tree[cut.stop :]


def crossed(tree: Tree, donor: Tree, rng: np.random.Generator) -> Tree:
    """With one of the donor's subtrees in place of one of its own."""
    return _spliced(tree, _cut(tree, rng), donor[_cut(donor, rng)])


@dataclass(frozen=True)
class Language:
    """What a tree may hold. A name that is listed twice is drawn twice as often."""

    functions: tuple[str, ...]
    leaves: tuple[Node, ...]
    constant_chance: float = 0.0  # That a leaf is instead a new number from -1 to 1.

    def holds(self, tree: Tree) -> bool:
        """Whether this is one whole tree, and in this language."""
        known = {*self.functions, *self.leaves}
        return subtree_end(tree, 0) == len(tree) and all(
            node in known
            or (self.constant_chance and isinstance(node, float) and abs(node) <= _LARGEST_CONSTANT)
            for node in tree
        )

    def leaf(self, rng: np.random.Generator) -> Node:
        is_new = rng.random() < self.constant_chance
        return rng.uniform(-1, 1) if is_new else pick(self.leaves, rng)

    def tree(self, depth: int, full: bool, rng: np.random.Generator) -> Tree:
        """Every leaf of a `full` tree is at `depth`; another's may be nearer its root."""
        if not depth:
            return (self.leaf(rng),)
        tree: Tree = (pick(self.functions, rng),)
        for _ in range(arity(tree[0])):
            tree += self.tree((depth - 1) * (full or rng.random() > _LEAF_CHANCE), full, rng)
        return tree

    def mutated(self, tree: Tree, rng: np.random.Generator) -> Tree:
        """One node is renamed, regrown, put under a new function, or replaced from below."""
        start = pick(range(len(tree)), rng)
        cut = slice(start, subtree_end(tree, start))
        old = tree[cut]
        match pick(("rename", "regrow", "wrap", "hoist"), rng):
            case "regrow":
                new = self.tree(pick(range(_NEW_BRANCH_DEPTH + 1), rng), False, rng)
            case "wrap":
                name = pick(self.functions, rng)
                new = (name, *old, *(self.leaf(rng) for _ in range(arity(name) - 1)))
            case "hoist" if old[1:]:
                below = pick(range(1, len(old)), rng)
                new = old[below : subtree_end(old, below)]
            case _:
                alike = [name for name in self.functions if arity(name) == arity(old[0])]
                new = (pick(alike, rng) if alike else self.leaf(rng), *old[1:])
        return _spliced(tree, cut, new)

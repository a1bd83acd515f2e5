"""A brain stepped in NumPy: the baseline's, and the tests' check on the compiled one."""

import numpy as np

from amble.creatures.brains import Brain


def _logistic(a):
    return 1 / (1 + np.exp(np.minimum(-a, 50)))


STATELESS = {
    "sum": lambda a, b, c: a + b + c,
    "product": lambda a, b, c: a * b,
    "divide": lambda a, b, c: np.divide(a, b, out=np.zeros_like(a), where=abs(b) > 1e-6),
    "min": lambda a, b, c: np.minimum(a, b),
    "max": lambda a, b, c: np.maximum(a, b),
    "abs": lambda a, b, c: abs(a),
    "sum-threshold": lambda a, b, c: np.where(a + b > c, 1, -1),
    "greater-than": lambda a, b, c: np.where(a > b, 1, -1),
    "sign-of": lambda a, b, c: np.sign(a),
    "if": lambda a, b, c: np.where(a > 0, b, c),
    "interpolate": lambda a, b, c: a + (b - a) * c.clip(0, 1),
    "sin": lambda a, b, c: np.sin(a),
    "cos": lambda a, b, c: np.cos(a),
    "atan": lambda a, b, c: np.arctan(a),
    "log": lambda a, b, c: np.log(abs(a) + 1e-6),
    "expt": lambda a, b, c: np.exp(np.minimum(a, 5)),
    "sigmoid": lambda a, b, c: _logistic(a),
    "tanh": lambda a, b, c: np.tanh(a),
}


class NumpyBrain:
    """One matrix product a step, then one array operation for each function that it uses."""

    def __init__(self, brain: Brain, step: float) -> None:
        count, self.first, self.step = len(brain.neurons), 1 + len(brain.sensors), step
        self.signals, self.held = np.zeros(self.first + count), np.zeros(count)
        self.signals[0] = 1
        self.weights = np.zeros((3 * count, len(self.signals)))
        source, neuron, port = brain.links[:, :3].T.astype(int)
        np.add.at(self.weights, (port * count + neuron, source), brain.links[:, 3])
        names = np.array(brain.neurons)
        self.groups = {name: np.flatnonzero(names == name) for name in set(brain.neurons)}
        self.times = np.array(brain.time_constants)
        self.motors = np.array([self.first + effector.neuron for effector in brain.effectors], int)

    def _with_state(self, name, own, a, b, c):
        last, held, dt = self.signals[self.first + own], self.held[own], self.step
        if name == "integrate":
            return last + a * dt
        if name == "smooth":
            return last + (a - last) * dt / (dt + abs(b))
        if name == "memory":
            return np.where(b > 0, a, last)
        if name == "differentiate":
            self.held[own] = a
            return (a - held) / dt
        if name == "leaky":
            self.held[own] = held = held + dt / self.times[own] * (a - held)
            return _logistic(held + b)
        self.held[own] = phase = (held + a * dt) % 1
        if name == "oscillate-wave":
            return b * np.sin(2 * np.pi * phase + c)
        return b * (2 * ((phase + c) % 1) - 1)

    def think(self, readings, steps: int = 2):
        self.signals[1 : self.first] = readings
        outputs = self.signals[self.first :]
        for _ in range(steps):
            inputs = (self.weights @ self.signals).reshape(3, -1)
            for name, own in self.groups.items():
                a, b, c = inputs[:, own]
                plain = STATELESS.get(name)
                outputs[own] = plain(a, b, c) if plain else self._with_state(name, own, a, b, c)
            outputs.clip(-5, 5, out=outputs)
        return self.signals[self.motors].clip(-1, 1)

"""The compiled brain step, which both engines' episode loops call."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from amble.compiled import inline, kernel
from amble.creatures.boxes import Floats
from amble.creatures.brains import FUNCTIONS, PORTS, SENSES, Brain, Function

MAX_OUTPUT = 5.0
FEWEST_STEPS = 2  # For each reading of the sensors, as in Sims 1994.
STEPS_PER_TIME_CONSTANT = 10
NO_BRAIN = Brain([], [], [], [])


class Circuit(NamedTuple):
    """A brain at work. Whoever hosts it fills the sensors' signals and reads the effectors'."""

    sensors: NDArray[np.int64]  # (sensors, 3): sense, site and channel. Signal 1 + i is row i's.
    effectors: NDArray[np.int64]  # (effectors, 2): the host's muscle, and the signal for it.
    functions: NDArray[np.int64]
    links: NDArray[np.uint32]  # (links, 2): the signal read, and the input that it adds to.
    weights: Floats
    signals: Floats
    inputs: Floats  # (PORTS * neurons,): zero between steps of `think`.
    memory: Floats  # (neurons, 2): what each remembers, and the step over its time constant.
    steps: int
    step_cycles: float


def circuit_of(brain: Brain, interval_cycles: float, precise: bool) -> Circuit:
    """For sensors read once an interval. Sites, and muscles, are left as the brain's sites.

    Leaky neurons stand for continuous ones, so `precise` halves their step. In any other brain
    a step's delay is part of the design, and stays.
    """
    fastest, count = brain.fastest_time_constant, len(brain.neurons)
    steps = max(math.ceil(interval_cycles * STEPS_PER_TIME_CONSTANT / fastest - 1e-9), FEWEST_STEPS)
    steps *= 2 if precise and fastest < math.inf else 1
    first, ends = 1 + len(brain.sensors), brain.links[:, :3].astype(np.uint32)
    signals, memory = np.zeros(first + count), np.zeros((count, 2))
    signals[0] = 1
    if fastest < math.inf:
        memory[:, 1] = interval_cycles / steps / np.maximum(brain.time_constants, fastest)
    return Circuit(
        np.array([(SENSES[s], *at) for s, *at in brain.sensors], np.int64).reshape(-1, 3),
        np.array([(e.site, first + e.neuron) for e in brain.effectors], np.int64).reshape(-1, 2),
        np.array([FUNCTIONS[name] for name in brain.neurons], np.int64),
        np.stack([ends[:, 0], ends[:, 1] * np.uint32(PORTS) + ends[:, 2]], axis=1),
        brain.links[:, 3].copy(),
        signals,
        np.zeros(PORTS * count),
        memory,
        steps,
        interval_cycles / steps,
    )


@inline
def clip(value: float, bound: float) -> float:
    return min(max(value, -bound), bound)


@inline
def clock(cycles: float, channel: int) -> float:
    return math.sin(2 * math.pi * (cycles + channel / 4))


@inline
def _logistic(a: float) -> float:
    return 1 / (1 + math.exp(min(-a, 50.0)))


@inline
def _stateless(function: int, a: float, b: float, c: float) -> float:
    if function == Function.SUM:
        return a + b + c
    if function == Function.TANH:
        return 2 * _logistic(2 * a) - 1  # Quicker than the library's.
    if function == Function.PRODUCT:
        return a * b
    if function == Function.DIVIDE:
        return a / b if abs(b) > 1e-6 else 0.0
    if function == Function.MIN:
        return min(a, b)
    if function == Function.MAX:
        return max(a, b)
    if function == Function.ABS:
        return abs(a)
    if function == Function.SUM_THRESHOLD:
        return 1.0 if a + b > c else -1.0
    if function == Function.GREATER_THAN:
        return 1.0 if a > b else -1.0
    if function == Function.SIGN_OF:
        return 1.0 * (a > 0) - 1.0 * (a < 0)
    if function == Function.IF:
        return b if a > 0 else c
    if function == Function.INTERPOLATE:
        return a + (b - a) * min(max(c, 0.0), 1.0)
    if function == Function.SIN:
        return math.sin(a)
    if function == Function.COS:
        return math.cos(a)
    if function == Function.ATAN:
        return math.atan(a)
    if function == Function.LOG:
        return math.log(abs(a) + 1e-6)
    if function == Function.EXPT:
        return math.exp(min(a, 5.0))
    return _logistic(a)


@inline
def _output(circuit: Circuit, neuron: int, last: float) -> float:
    function, memory, dt = circuit.functions[neuron], circuit.memory, circuit.step_cycles
    a, b = circuit.inputs[PORTS * neuron], circuit.inputs[PORTS * neuron + 1]
    c, held = circuit.inputs[PORTS * neuron + 2], memory[neuron, 0]
    if function <= Function.SIGMOID or function == Function.TANH:
        return _stateless(function, a, b, c)
    if function == Function.LEAKY:
        memory[neuron, 0] += memory[neuron, 1] * (a - held)
        return _logistic(memory[neuron, 0] + b)
    if function == Function.INTEGRATE:
        return float(last + a * dt)
    if function == Function.DIFFERENTIATE:
        memory[neuron, 0] = a
        return float((a - held) / dt)
    if function == Function.SMOOTH:
        return float(last + (a - last) * dt / (dt + abs(b)))
    if function == Function.MEMORY:
        return float(a if b > 0 else last)
    phase = held + a * dt
    phase = memory[neuron, 0] = phase - math.floor(phase)
    if function == Function.OSCILLATE_WAVE:
        return float(b * math.sin(2 * math.pi * phase + c))
    return float(b * (2 * (phase + c - math.floor(phase + c)) - 1))


@inline
def fire(circuit: Circuit, neuron: int) -> None:
    """Turn a neuron's inputs into its signal."""
    own = 1 + len(circuit.sensors) + neuron
    circuit.signals[own] = clip(_output(circuit, neuron, circuit.signals[own]), MAX_OUTPUT)


@inline
def think(circuit: Circuit) -> None:
    """One interval's steps. In each, every neuron sees the signals of the step before."""
    links, signals, inputs = circuit.links, circuit.signals, circuit.inputs
    for _ in range(circuit.steps):
        for i in range(len(links)):
            inputs[links[i, 1]] += circuit.weights[i] * signals[links[i, 0]]
        for i in range(len(circuit.functions)):
            fire(circuit, i)
            for port in range(PORTS):
                inputs[PORTS * i + port] = 0


@inline
def effort(circuit: Circuit, effector: int) -> float:
    return clip(circuit.signals[circuit.effectors[effector, 1]], 1.0)


@kernel
def respond(circuit: Circuit, signal: Floats) -> Floats:
    """(intervals, effectors): from a brain with no body, whose sensors all read `signal`."""
    answer = np.empty((len(signal), len(circuit.effectors)))
    for interval in range(len(signal)):
        circuit.signals[1 : 1 + len(circuit.sensors)] = signal[interval]
        think(circuit)
        for effector in range(len(circuit.effectors)):
            answer[interval, effector] = effort(circuit, effector)
    return answer

"""Calling MuJoCo's C library from a kernel, and surviving its errors.

MuJoCo ends the process on an error unless its log handler jumps out of the call, which is what its
own bindings do. A kernel leaves a landing place for that jump where only its own thread finds it:

    if landed(jump_to(place)): ...  # An error brings it back here.
    ...
    jump_to(0)
"""

import ctypes
import os
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from llvmlite import ir
from numba import carray, cfunc, types
from numba.core import cgutils
from numba.extending import intrinsic

from amble.compiled import external, inline

LANDING_WORDS = 128  # Room for a jmp_buf on any system.
_WARNING = int(mujoco.mjtLogLevel.mjLOG_WARNING)
library = ctypes.CDLL(str(next(Path(mujoco.__file__).parent.glob("*mujoco.*"))))
library.mju_setLogHandler.restype = ctypes.c_void_p
library.mju_setLogHandler.argtypes = [ctypes.c_void_p]
_system = ctypes.CDLL("msvcrt" if os.name == "nt" else None)
_key = (ctypes.c_int64 * 4)()  # A Py_tss_t.
ctypes.pythonapi.PyThread_tss_create(_key)


def _stage(name: str, *more: Any) -> Any:
    """It takes the addresses of a model and of its data."""
    return external(name, library[name], types.void, 2, *more)


def _collider(first: int, second: int) -> Any:
    """(model, data, where to write its contacts, geom, geom, margin) -> how many"""
    kinds = int(mujoco.mjtGeom.mjNGEOMTYPES)
    function = (ctypes.c_void_p * kinds * kinds).in_dll(library, "mjCOLLISIONFUNC")[first][second]
    rest = types.intc, types.intc, types.float64
    return external(f"collide{first}_{second}", function, types.intc, 3, *rest)


mj_kinematics, mj_comPos, mj_comVel = map(_stage, ("mj_kinematics", "mj_comPos", "mj_comVel"))
mj_makeM, mj_factorM, mj_collision = map(_stage, ("mj_makeM", "mj_factorM", "mj_collision"))
mj_makeConstraint = _stage("mj_makeConstraint")
mj_referenceConstraint = _stage("mj_referenceConstraint")
mj_solveM = _stage("mj_solveM", types.intp, types.intp, types.intc)
mj_Euler, mj_step2 = _stage("mj_Euler"), _stage("mj_step2")
mj_rne = _stage("mj_rne", types.intc, types.intp)
mj_makeData = external("mj_makeData", library.mj_makeData, types.intp, 1)
_PLANE, _BOX = int(mujoco.mjtGeom.mjGEOM_PLANE), int(mujoco.mjtGeom.mjGEOM_BOX)
plane_box, box_box = _collider(_PLANE, _BOX), _collider(_BOX, _BOX)
_keep = external("keep", ctypes.pythonapi.PyThread_tss_set, types.intc, 2)
_recall = external("recall", ctypes.pythonapi.PyThread_tss_get, types.intp, 1)
_jump = external("jump", _system["longjmp" if os.name == "nt" else "_longjmp"], types.void, 2)
_usual_handler = external("handler", library.mju_setLogHandler(None), types.void, 1)
external("land", _system["_setjmp"], types.intc, 2)
external("key", _key, types.void, 0)


@intrinsic
def _key_address(typing: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        symbol = ir.FunctionType(ir.VoidType(), [])
        key = cgutils.get_or_insert_function(builder.module, symbol, "amble_key")
        return builder.ptrtoint(key, cgutils.intp_t)

    return types.intp(), build


@intrinsic
def landed(typing: Any, landing: Any) -> Any:
    """`setjmp`. Its second argument is for Windows, where zero means: do not unwind."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        symbol = ir.FunctionType(cgutils.int32_t, [cgutils.intp_t] * 2)
        land = cgutils.get_or_insert_function(builder.module, symbol, "amble_land")
        land.attributes.add("returns_twice")
        return builder.call(land, [arguments[0], cgutils.intp_t(0)])

    return types.intc(types.intp), build


@cfunc(types.void(types.CPointer(types.intc)), cache=True)
def _handler(message: Any) -> None:
    level = carray(message, 1)
    landing = _recall(_key_address())
    if not landing:
        _usual_handler(np.intp(level.ctypes.data))
    elif level[0] >= _WARNING:  # After a warning, such as of lost contacts, the physics is wrong.
        _jump(landing, 1)


@cfunc(types.float64(), cache=True)
def _stopped_clock() -> float:
    return 0.0


library.mju_setLogHandler(_handler.address)
if mujoco.get_mjcb_time() is None:  # The bindings' profiling clock takes a sixth of each step.
    mujoco.set_mjcb_time(_stopped_clock.ctypes)


@inline
def jump_to(landing: int) -> int:
    """Where this thread's errors go from now on. Zero is nowhere."""
    _keep(_key_address(), landing)
    return landing

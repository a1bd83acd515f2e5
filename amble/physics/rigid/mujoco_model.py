"""A model and its data, made through MuJoCo's C interface.

The Python bindings wrap every array of both. That takes four times as long, and holds the GIL.
"""

import ctypes
import math
import weakref
from operator import attrgetter
from typing import Any, NamedTuple

import mujoco
import numpy as np
from mujoco.introspect import ast_nodes, structs
from numpy.typing import NDArray

from amble.compiled import kernel
from amble.physics.rigid.mujoco_calls import LANDING_WORDS, jump_to, landed, library, mj_makeData
from amble.physics.rigid.rig import EngineError

_SCALARS = {
    "mjtNum": ctypes.c_double,
    "mjtSize": ctypes.c_int64,
    "mjtBool": ctypes.c_bool,
    "uintptr_t": ctypes.c_size_t,
}
_ADDRESS = ctypes.c_void_p
_BODY = int(mujoco.mjtObj.mjOBJ_BODY)


class Arrays(NamedTuple):
    """The addresses of an mjModel, of its mjData, and of their arrays of these names."""

    model: int
    data: int
    body_parentid: int
    body_rootid: int
    body_weldid: int
    body_geomadr: int
    body_dofadr: int
    body_dofnum: int
    body_invweight0: int
    dof_parentid: int
    geom_rbound: int
    M_rowadr: int
    M_rownnz: int
    M_colind: int
    qpos: int
    qvel: int
    qacc: int
    qacc_smooth: int
    qacc_warmstart: int
    qfrc_applied: int
    qfrc_bias: int
    qLD: int
    qLDiagInv: int
    xpos: int
    xquat: int
    cvel: int
    cdof: int
    subtree_com: int


def _c_type(node: Any) -> Any:
    """From the description of its headers that MuJoCo ships."""
    if isinstance(node, ast_nodes.PointerType):
        return _ADDRESS
    if isinstance(node, ast_nodes.ArrayType):
        return _c_type(node.inner_type) * math.prod(node.extents)
    if isinstance(node, ast_nodes.ValueType) and node.name not in structs.STRUCTS:
        return _SCALARS.get(node.name) or getattr(ctypes, f"c_{node.name.replace('64_t', '64')}")
    declared = structs.STRUCTS[node.name] if isinstance(node, ast_nodes.ValueType) else node
    fields = [(field.name, _c_type(field.type)) for field in declared.fields]
    return type("Struct", (ctypes.Structure,), {"_fields_": fields})


_Model, _Data = (_c_type(structs.STRUCTS[name]) for name in ("mjModel", "mjData"))
_addresses = attrgetter(
    *(f"{'state' if hasattr(_Data, name) else 'fixed'}.{name}" for name in Arrays._fields[2:])
)
_long, _brief = ctypes.CFUNCTYPE, ctypes.PYFUNCTYPE  # Only the first gives up the GIL.
_parse = _long(_ADDRESS, ctypes.c_char_p, _ADDRESS, _ADDRESS, ctypes.c_int)(
    ("mj_parseXMLString", library)
)
_compile = _long(_ADDRESS, _ADDRESS, _ADDRESS)(("mj_compile", library))
_number = _brief(ctypes.c_int, _ADDRESS, ctypes.c_int, ctypes.c_char_p)(("mj_name2id", library))
_free_spec, _free_model, _free_data = (
    _brief(None, _ADDRESS)((f"mj_delete{name}", library)) for name in ("Spec", "Model", "Data")
)


@kernel
def _make_data(model: int, landing: int) -> int:
    data = 0 if landed(jump_to(landing)) else mj_makeData(model)
    jump_to(0)
    return data


class Model:
    """It owns all that `arrays` points to. Raises EngineError if MuJoCo refuses the MJCF."""

    def __init__(self, text: str) -> None:
        spec = _parse(text.encode(), None, None, 0)
        model = spec and _compile(spec, None)
        _free_spec(spec)
        if not model:
            raise EngineError("MuJoCo refused the model")
        weakref.finalize(self, _free_model, model).atexit = False  # A thread may still step it.
        self._landing = (ctypes.c_int64 * LANDING_WORDS)()
        self.landing = ctypes.addressof(self._landing)
        if not (data := _make_data(model, self.landing)):
            raise EngineError("MuJoCo is out of memory")
        weakref.finalize(self, _free_data, data).atexit = False
        self.fixed, self.state = _Model.from_address(model), _Data.from_address(data)
        self.arrays = Arrays(model, data, *_addresses(self))

    def body(self, name: str) -> int:
        return int(_number(self.arrays.model, _BODY, name.encode()))

    def view(self, name: str, count: int, kind: Any = ctypes.c_double) -> NDArray[Any]:
        """An array of the model or of the data, in place."""
        home = self.state if hasattr(_Data, name) else self.fixed
        memory = (kind * count).from_address(getattr(home, name))
        memory.owner = self  # So that the view cannot outlive it.
        return np.frombuffer(memory, kind)

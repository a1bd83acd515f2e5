"""Small robot files, written as other programs write them."""

import base64
import zlib
from pathlib import Path

import numpy as np

SHARED = Path(__file__).parents[2] / "shared" / "robots"
PAIR = np.array([[[1]], [[2]]])
CODINGS = {
    "ASCII_READABLE": lambda cells: "".join(chr(48 + cell) for cell in cells),
    "BASE64": lambda cells: base64.b64encode(bytes(cells)).decode(),
    "ZLIB": lambda cells: base64.b64encode(zlib.compress(bytes(cells))).decode(),
    "LONG_READABLE": lambda cells: "".join(f"{cell:02}," for cell in cells),
}


def tags(**content):
    return "".join(
        f"<{tag}>{tags(**value) if isinstance(value, dict) else value}</{tag}>"
        for tag, value in content.items()
    )


def layers(*texts):
    return "".join(f"<Layer><![CDATA[{text}]]></Layer>" for text in texts)


def structure(cells=PAIR, coding="ASCII_READABLE", attributes="", **more):
    x, y, z = cells.shape
    rows = ([int(cells[k % x, k // x, level]) for k in range(x * y)] for level in range(z))
    data = layers(*map(CODINGS[coding], rows))
    inside = tags(**{"X_Voxels": x, "Y_Voxels": y, "Z_Voxels": z, "Data": data} | more)
    return f'<Structure Compression="{coding}" {attributes}>{inside}</Structure>'


def vxa(simulator=(), environment=(), thermal=(), stop=(), material=(), body=None, materials=2):
    """Two muscles in antiphase with a strain of 0.1, at 4 Hz for 2 s. Arguments add or replace."""
    usual = {"Elastic_Mod": "5e+006", "Density": 1000, "uStatic": 1, "uDynamic": 0.5}
    palette = "".join(
        tags(Material={"Mechanical": usual | {"CTE": 0.01 * (-1) ** n} | dict(material)})
        for n in range(materials)
    )
    heat = {"TempEnabled": 1, "VaryTempEnabled": 1, "TempAmp": 35, "TempPeriod": 0.25}
    until = {"StopConditionType": 2, "StopConditionValue": 2}
    return tags(
        VXA={
            "Simulator": {"StopCondition": until | dict(stop), **dict(simulator)},
            "Environment": {"Thermal": heat | dict(thermal), **dict(environment)},
            "VXC": tags(Lattice={"Lattice_Dim": 0.01}, Palette=palette) + (body or structure()),
        }
    )


def written(folder, text, name="robot.vxa"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name

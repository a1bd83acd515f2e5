import os
import re
from base64 import b64decode
from pathlib import Path

import imageio_ffmpeg
import nbformat
from nbclient import NotebookClient

import amble

ROOT = Path(__file__).parents[1]


def test_the_class_notebook_runs_and_plays_its_champions(tmp_path):
    notebook = nbformat.read(ROOT / "examples/class.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    env = os.environ | {"PYTHONPATH": str(ROOT), "IPYTHONDIR": str(tmp_path / "ipython")}
    NotebookClient(notebook, timeout=900).execute(cwd=tmp_path, env=env)

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert "40 of 40 bits are set" in "".join(each.get("text", "") for each in outputs)
    assert any("image/png" in each.get("data", {}) for each in outputs)
    pages = "".join(each.get("data", {}).get("text/html", "") for each in outputs)
    films = re.findall(r'<video src="data:video/mp4;base64,([^"]+)"', pages)
    assert len(films) == 2
    for film in films:
        (path := tmp_path / "film.mp4").write_bytes(b64decode(film))
        assert imageio_ffmpeg.count_frames_and_secs(path)[0] > 20

    runs = [amble.open_run(folder) for folder in (tmp_path / "runs").iterdir()]
    (walker,) = (run for run in runs if run.experiment.task == "walk")
    assert walker.experiment.search == "__main__:KeepTheBest"
    assert walker.history[-1].best_fitness > walker.history[0].best_fitness
    assert walker.score > 0
    scores = {run.experiment.search: run.score for run in runs if run.experiment.task == "vector"}
    assert scores["__main__:KeepTheBest"] > scores["random"]

import pytest
from PIL import Image

import amble


def test_ppo_beats_a_random_policy_and_the_bodys_own_gait():
    pytest.importorskip("stable_baselines3")
    from examples import train_ppo

    returns = train_ppo.main(["--steps", "120000"])
    assert returns["PPO"] > 1.5 * returns["random"]
    # An untrained policy acts near zero, which is already better than random.
    assert returns["PPO"] > 1.1 * returns["zero"]


@pytest.mark.slow
def test_map_elites_fills_its_archive_with_true_scores(tmp_path):
    pytest.importorskip("ribs")
    from examples import map_elites

    out, first = tmp_path / "elites", map_elites.search(1, seed=0).stats
    archive = map_elites.main(["--generations", "8", "--out", str(out)])
    assert archive.stats.qd_score > 2 * first.qd_score
    (best,) = amble.evaluate([amble.load(out / "best.json")])
    assert best.fitness == pytest.approx(archive.stats.obj_max)
    with Image.open(out / "archive.png") as picture:
        assert picture.size == (720, 576)
    with pytest.raises(SystemExit):
        map_elites.main(["--out", str(out)])

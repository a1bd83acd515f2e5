import numpy as np
import pytest

import amble
from amble import InputError, VoxelCreature, World


def test_a_result_is_horizontal_travel_over_the_scored_cycles(lopsided):
    (result,) = amble.evaluate([lopsided], record=True)
    path = result.trajectory
    assert path.time_s[[0, 12 * 16, -1]] == pytest.approx([0, 0.3, 0.8])
    centres = path.positions_m.mean(axis=1)
    assert result.distance_m == pytest.approx(np.hypot(*(centres[-1] - centres[12 * 16])[:2]), 1e-4)
    assert result.speed_m_s == pytest.approx(result.distance_m / 0.5)
    assert result.fitness == pytest.approx(result.distance_m / 0.001)
    assert result.fitness > 1


def test_floor_contacts_are_the_feet_in_turn(walker):
    contacts = amble.evaluate([walker], record=True)[0].trajectory.floor_contacts
    feet = np.argwhere(walker)[:, 2] == 0
    assert np.array_equal(contacts[0], feet)
    assert not contacts[:, np.argwhere(walker)[:, 2] > 1].any()
    assert 0.05 < contacts[12 * 16 :, feet].mean() < 0.9


def test_threads_and_recording_change_no_result(walker, lopsided):
    bodies = [walker, lopsided, walker[:, :2], walker[::-1]] * 2
    alone = amble.evaluate(bodies, world="sprint")
    assert amble.evaluate(np.array(bodies[:2]), world="sprint") == alone[:2]
    assert amble.evaluate(iter(bodies), world="sprint", workers=3, record=True) == alone
    assert alone[0].trajectory is None


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (np.zeros((3, 3, 3), int), "empty"),
        (np.zeros((0, 3, 3), int), "empty"),
        ([[[3, 0, 4]]], "disconnected"),
        ([[[3, 0], [0, 4]]], "disconnected"),
        ([[[1, 2]]], "no_muscle"),
        ([[[3.0]]], "ok"),
    ],
)
def test_an_odd_body_gets_a_named_status(body, status):
    (result,) = amble.evaluate([body])
    assert (result.status, result.fitness, result.speed_m_s) == (status, 0, 0)


@pytest.mark.usefixtures("wild")
def test_a_blow_up_is_a_status_with_no_score(lopsided):
    (result,) = amble.evaluate([lopsided], record=True)
    assert (result.status, result.fitness, result.distance_m) == ("diverged", 0, 0)
    assert np.isfinite(result.trajectory.positions_m).all()
    assert amble.audit(lopsided).status == "diverged"


@pytest.mark.parametrize("gravity", [1e9, 1e30, 1e300])
def test_a_crushing_world_diverges(walker, gravity):
    assert amble.evaluate([walker], world={"gravity": gravity})[0].status == "diverged"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: amble.evaluate([np.ones((65, 1, 1))]), "limit is 64"),
        (lambda: amble.evaluate([np.broadcast_to(3, (5000,) * 3)]), "limit is 64"),
        (lambda: amble.evaluate([[[[5]]]]), "holds 5"),
        (lambda: amble.evaluate([[[[259]]]]), "holds 259"),
        (lambda: amble.evaluate([[[[2.5]]]]), "holds 2.5"),
        (lambda: amble.evaluate([[[[np.nan]]]]), "holds nan"),
        (lambda: amble.evaluate([[[[1], [1, 2]]]]), "equal length"),
        (lambda: amble.evaluate(["robot.json"]), "array of numbers"),
        (lambda: amble.evaluate([np.ones((2, 2))]), "3D array"),
        (lambda: amble.evaluate(np.ones((2, 2, 2))), r"pass \[body\]"),
        (lambda: amble.evaluate([], task="wlak"), "did you mean 'walk'"),
        (lambda: amble.evaluate([[[[3]]]], world="sprnt"), "did you mean 'sprint'"),
        (lambda: amble.evaluate([[[[3]]]], world={"gravty": 1}), "did you mean 'gravity'"),
        (lambda: amble.evaluate([], workers=0), "workers"),
        (lambda: amble.evaluate([[[[3]]]], world={"soft_modulus": 1e15}), "too stiff"),
        (
            lambda: amble.evaluate([np.full((20,) * 3, 3)], world={"cycles": 9999}, record=True),
            "GiB",
        ),
        (lambda: World(gravity=float("inf")), "gravity.*finite"),
        (lambda: World(cycles=True), "cycles cannot be true"),
        (lambda: VoxelCreature([[[3]]], stiffness=np.nan), "stiffness.*nan"),
        (lambda: VoxelCreature([[[3]]], density=0), "density"),
        (lambda: VoxelCreature([[[3]]], phase=[1, 2]), "phase has shape"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_creature_keeps_its_own_world_unless_another_is_named(walker):
    creature = VoxelCreature(walker, world="sprint")
    assert amble.evaluate([creature]) == amble.evaluate([walker], world="sprint")
    assert amble.evaluate([creature], world="default") == amble.evaluate([walker])


def tower(height, overhang):
    body = np.zeros((2 + overhang, 2, height), int)
    body[:2] = body[:, :, -3:] = 2
    body[0, 0, -1] = 3
    return body


def test_a_tower_that_topples_at_once_scores_next_to_nothing():
    (result,) = amble.evaluate([tower(7, 5)], record=True)
    assert result.trajectory.distance_m > 0.0015
    assert result.fitness < 0.05


@pytest.mark.parametrize("overhang", [3, 5])
def test_a_tower_that_topples_late_scores_next_to_nothing_in_the_audit(overhang):
    audit = amble.audit(tower(14, overhang))
    assert audit.speed_m_s > 0.005
    assert audit.audited_speed_m_s < 0.001 * audit.speed_m_s


def test_the_audit_is_the_mean_of_the_two_spans_after_the_trial(lopsided):
    spans = [
        amble.evaluate([lopsided], world={"warmup_cycles": start, "cycles": 4}, precise=True)[0]
        for start in (1, 5, 9)
    ]
    audit = amble.audit(lopsided, {"warmup_cycles": 1, "cycles": 4})
    assert audit.speed_m_s == pytest.approx(spans[0].speed_m_s)
    assert audit.audited_speed_m_s == pytest.approx((spans[1].speed_m_s + spans[2].speed_m_s) / 2)

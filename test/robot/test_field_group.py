"""A group of fields reads and writes what its fields do one by one, or says that it cannot."""

import math
from array import array
from copy import deepcopy
from types import SimpleNamespace

import numpy as np
import pytest

from prsrl_ros.errors import InputError
from prsrl_ros.robot.field_group import FieldGroup
from prsrl_ros.robot.fields import Field

PATHS = [
    *("points[0].positions[knee]", "speed.x", "points[0].positions[hip]", "data[-1]"),
    *("speed.y", "points[0].velocities[hip]", "data[0]"),
]
ODD = [math.nan, math.inf, -1e12, 3, True, "text", None, np.float32(0.5)]


def random_message(rng, sound):
    def numbers(size):
        return array("d", rng.normal(size=size if sound or rng.random() < 0.9 else size - 1))

    joints = rng.permutation(["hip", "knee", "toe"]).tolist()
    if not sound and rng.random() < 0.2:
        joints[0] = "tail"
    speed = rng.normal() if sound or rng.random() < 0.7 else ODD[rng.integers(len(ODD))]
    return SimpleNamespace(
        joint_names=joints,
        points=[SimpleNamespace(positions=numbers(3), velocities=numbers(3))],
        speed=SimpleNamespace(x=speed, y=rng.normal()),
        data=numbers(3).tolist(),
    )


@pytest.mark.parametrize("seed", range(5))
def test_it_agrees_with_its_fields_whatever_the_order_of_the_joints(seed):
    rng, declined = np.random.default_rng(seed), 0
    fields = [Field.parse("field", path) for path in PATHS]
    group = FieldGroup(fields)
    for sound in rng.random(200) < 0.5:
        message = random_message(rng, sound)
        if (values := group.read(message)) is None:
            assert not sound
            declined += 1
            continue
        assert values == [field.read(message) for field in fields]
        wanted, expected = rng.normal(size=len(fields)).tolist(), deepcopy(message)
        group.write(message, wanted)
        for field, value in zip(fields, wanted, strict=True):
            field.write(expected, value)
        assert message == expected
    assert declined > 20


def test_a_list_of_joints_that_is_changed_in_place_is_looked_up_again():
    message = SimpleNamespace(name=["hip", "knee"], position=[1.0, 2.0])
    group = FieldGroup([field := Field.parse("field", "position[knee]")])
    assert group.read(message) == [2.0]
    message.name.reverse()
    assert group.read(message) == [1.0]
    message.name[0] = "toe"
    assert group.read(message) is None
    with pytest.raises(InputError, match="knee"):
        field.read(message)


def test_an_angle_is_left_to_its_field():
    message = SimpleNamespace(q=[1.0, 0.0, 0.0, 0.0])
    assert FieldGroup([Field.parse("field", "yaw(q)")]).read(message) is None

"""The suite's quad with RotorPy's arithmetic compiled, which the peers' many episodes need.

`check` flies it beside the original.
"""

import numpy as np
from numba import njit

from benchmarks.suite.plants import Quad
from prsrl_ros.learning.experience import Array


class FastQuad(Quad):
    def __init__(self) -> None:
        super().__init__()
        body = self.body
        self._constants = (
            (body.mass, body.k_eta, body.k_m, body.k_h, float(body.kp_att), body.kd_att),
            np.array(
                [np.diag(x) for x in (body.inertia, body.drag_matrix, body.rotor_drag_matrix)]
            ),
            np.array(body.rotor_geometry),
            body.rotor_dir.astype(float),
            body.TM_to_f,
            float(body.rotor_speed_max),
        )

    def control(self, s: Array) -> Array:
        x, v, a = self.reference(self.k)
        feedback = self.se3.kp_pos * (x - self.s["x"]) + self.se3.kd_pos * (v - self.s["v"])
        return feedback + a + [0, 0, 9.81]

    def move(self, acceleration: Array) -> tuple[float, bool, bool]:
        s = self.s
        for _ in range(4):
            _advance(s["x"], s["v"], s["q"], s["w"], s["wind"], acceleration, *self._constants)
        error = s["x"] - self.reference(self.k + 1)[0]
        return -100 * error @ error, error @ error > 1, False


def check() -> None:
    """Both follow their own teachers through 50 steps of the same disturbed commands."""
    plants = Quad(), FastQuad()
    for plant in plants:
        plant.reset(0)
    for noise in np.random.default_rng(0).normal(0, 3, (50, 3)):
        original, fast = (np.hstack(plant.step(plant.advice + noise)) for plant in plants)
        np.testing.assert_allclose(fast, original, atol=1e-8)


@njit(cache=True)
def _advance(x, v, q, w, wind, acceleration, scalars, diagonals, arms, turns, mixer, fastest):
    """The attitude loop and 10 ms of flight, in place. The Hummingbird's blades do not flap."""
    mass, k_eta, k_m, k_h, kp, kd = scalars
    inertia, drag, rotor_drag = diagonals[0], diagonals[1], diagonals[2]
    axes = np.eye(3)  # The body's, as rows.
    for i in range(3):
        twice = 2 * np.cross(q[:3], axes[i])
        axes[i] += q[3] * twice + np.cross(q[:3], twice)

    up = acceleration / np.linalg.norm(acceleration)
    left = np.array([0.0, up[2], -up[1]]) / np.hypot(up[1], up[2])
    ahead = np.cross(left, up)
    tilt = np.array(
        [
            up @ axes[1] - left @ axes[2],
            ahead @ axes[2] - up @ axes[0],
            left @ axes[0] - ahead @ axes[1],
        ]
    )
    gyroscopic = np.cross(w, inertia * w)
    wanted = inertia * (-kp * tilt / 2 - kd * w) + gyroscopic
    thrusts = mixer @ np.array([mass * (acceleration @ axes[2]), wanted[0], wanted[1], wanted[2]])

    air = axes @ (v - wind)
    force, moment = -np.linalg.norm(air) * drag * air, -gyroscopic
    for i in range(4):
        speed = min(np.sqrt(max(thrusts[i], 0.0) / k_eta), fastest)
        local = air + np.cross(w, arms[i])
        push = -speed * rotor_drag * local
        push[2] += k_eta * speed**2 + k_h * (local[0] ** 2 + local[1] ** 2)
        force += push
        moment += np.cross(arms[i], push)
        moment[2] += turns[i] * k_m * speed**2

    x += 0.01 * v
    v += 0.01 * (force @ axes) / mass
    v[2] -= 0.01 * 9.81
    along = q[:3] @ w
    q[:3] += 0.005 * (q[3] * w + np.cross(q[:3], w))
    q[3] -= 0.005 * along
    q /= np.linalg.norm(q)
    w += 0.01 * moment / inertia

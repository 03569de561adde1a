"""One control step of the helicopter, in scalar arithmetic that Numba can compile unchanged.

The order of operations is the competition simulator's, and so are its quirks, which are marked.
The world frame is north, east, down; the body frame is forward, right, down. Quaternions are
(x, y, z, w).
"""

import math

from prsrl_ros.learning.experience import Array

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]

PERIOD = 0.1
SUB_STEPS = 10
DT = 0.01
GRAVITY = 9.81

MAX_SPEED = 5.0
MAX_DISTANCE = 20.0
MAX_RATE = 12.566  # Quirk: 4 pi, with 3.1415 for pi.
MIN_QW = 0.9659258262890683  # A turn of 30 degrees about any axis.
WORST_REWARD = (
    -3 * MAX_DISTANCE * MAX_DISTANCE
    - 3 * MAX_RATE * MAX_RATE
    - 3 * MAX_SPEED * MAX_SPEED
    - (1 - MIN_QW * MIN_QW)
)

DISTURBANCE_MEMORY = 0.8
DISTURBANCE_SIGMA = (0.1941, 0.2975, 0.6058, 0.1508, 0.2492, 0.0734)

# Where each part of the rigid body's state starts in its array.
VELOCITY, POSITION, RATES, ATTITUDE = 0, 3, 6, 9
AT_REST = (0.0,) * 12 + (1.0,)


def advance(
    body: Array,
    disturbance: Array,
    action: Array,
    draws: Array,
    waves: Array,
    step: int,
    observation: Array,
) -> tuple[float, bool]:
    """Update `body` (13,) and `disturbance` (6,), fill `observation` (12,); give (reward, crashed).

    `draws` (6,) are standard normal, `waves` (8,) describe the wind, and `step` counts the steps
    before this one.
    """
    for i in range(6):
        gust = (1 - DISTURBANCE_MEMORY) * 2 * draws[i] * DISTURBANCE_SIGMA[i]
        disturbance[i] = DISTURBANCE_MEMORY * disturbance[i] + gust
    push, twist = _vector(disturbance, 0), _vector(disturbance, 3)
    cyclic, collective = _clip_vector(_vector(action, 0), 1.0), _clip(float(action[3]), 1.0)
    velocity, position = _vector(body, VELOCITY), _vector(body, POSITION)
    rates = _vector(body, RATES)
    qx, qy, qz = _vector(body, ATTITUDE)
    attitude = (qx, qy, qz, float(body[ATTITUDE + 3]))

    crashed = False
    for sub_step in range(SUB_STEPS):
        # Quirk: rounding makes this clock one tick early now and then.
        time = int((step * PERIOD + sub_step * DT) * 100) / 100
        wind = (_wind(waves, 0, time), _wind(waves, 4, time), 0.0)
        position = _integrate(position, velocity)
        velocity = _integrate(velocity, _acceleration(attitude, velocity, wind, collective, push))
        attitude = _multiply(attitude, _turn(rates))
        rates = _integrate(rates, _angular_acceleration(rates, cyclic, twist))
        crashed = crashed or _has_crashed(position, velocity, rates, attitude)

    to_body = _conjugate(attitude)
    state = velocity + position + rates + attitude
    seen = (
        _clip_vector(_rotate(to_body, velocity), MAX_SPEED)
        + _clip_vector(_rotate(to_body, position), MAX_DISTANCE)
        + _clip_vector(rates, MAX_RATE)
        + _clip_vector(attitude[:3], 1.0)
    )
    reward = 0.0
    for i in range(12):
        body[i], observation[i] = state[i], seen[i]
        reward -= state[i] * state[i]
    body[12] = state[12]
    return reward, crashed


def _acceleration(
    attitude: Quaternion, velocity: Vector, wind: Vector, collective: float, push: Vector
) -> Vector:
    """In the world frame. Quirk: the wind adds to the velocity, so north blows southwards."""
    to_body = _conjugate(attitude)
    motion, air = _rotate(to_body, velocity), _rotate(to_body, wind)
    forward = -0.18 * (motion[0] + air[0]) + push[0]
    right = -0.43 * (motion[1] + air[1]) - 0.54 + push[1]
    down = -0.49 * motion[2] - 42.15 * collective + push[2]
    x, y, z = _rotate(attitude, (forward, right, down))
    return x, y, z + GRAVITY


def _angular_acceleration(rates: Vector, cyclic: Vector, twist: Vector) -> Vector:
    return (
        -12.78 * rates[0] + 33.04 * cyclic[0] + twist[0],
        -10.12 * rates[1] - 33.32 * cyclic[1] + twist[1],
        -8.16 * rates[2] + 70.54 * cyclic[2] + twist[2],
    )


def _has_crashed(position: Vector, velocity: Vector, rates: Vector, attitude: Quaternion) -> bool:
    """Quirk: altitude is not limited."""
    return (
        max(abs(position[0]), abs(position[1])) > MAX_DISTANCE
        or max(abs(velocity[0]), abs(velocity[1]), abs(velocity[2])) > MAX_SPEED
        or max(abs(rates[0]), abs(rates[1]), abs(rates[2])) > MAX_RATE
        or abs(attitude[3]) < MIN_QW
    )


def _wind(waves: Array, start: int, time: float) -> float:
    amplitude, angular_frequency, phase = _vector(waves, start)
    return amplitude * math.sin(angular_frequency * time + phase) + float(waves[start + 3])


def _turn(rates: Vector) -> Quaternion:
    """The rotation that `rates` make in one sub-step."""
    x, y, z = DT * rates[0], DT * rates[1], DT * rates[2]
    angle = math.sqrt(x * x + y * y + z * z)
    if angle < 1e-4:
        x, y, z = x / 2, y / 2, z / 2
        return x, y, z, math.sqrt(1 - (x * x + y * y + z * z))
    sine = math.sin(angle / 2)
    return sine * (x / angle), sine * (y / angle), sine * (z / angle), math.cos(angle / 2)


def _multiply(a: Quaternion, b: Quaternion) -> Quaternion:
    ax, ay, az, aw = a
    bx, by, bz, bw = b
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def _conjugate(q: Quaternion) -> Quaternion:
    return -q[0], -q[1], -q[2], q[3]


def _rotate(q: Quaternion, v: Vector) -> Vector:
    return _multiply(_multiply(q, (v[0], v[1], v[2], 0.0)), _conjugate(q))[:3]


def _integrate(value: Vector, rate: Vector) -> Vector:
    return value[0] + DT * rate[0], value[1] + DT * rate[1], value[2] + DT * rate[2]


def _vector(array: Array, start: int) -> Vector:
    return float(array[start]), float(array[start + 1]), float(array[start + 2])


def _clip(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


def _clip_vector(v: Vector, limit: float) -> Vector:
    return _clip(v[0], limit), _clip(v[1], limit), _clip(v[2], limit)


HELPERS = (
    _acceleration,
    _angular_acceleration,
    _has_crashed,
    _wind,
    _turn,
    _multiply,
    _conjugate,
    _rotate,
    _integrate,
    _vector,
    _clip,
    _clip_vector,
)
"""All that `advance` calls."""

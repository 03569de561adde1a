"""The vehicle's existing controller: a PID on each axis. Needs only NumPy."""

import numpy as np

# The gains with the best return among those whose peak sensitivity is at most 2.5.
KP = np.array([100.0, 120.0])
KI = np.array([180.0, 240.0])
KD = np.array([70.0, 95.0])
MAX_OUTPUT = 50.0
OBEYED_WITHIN = 4.0  # N


class Pid:
    """Integrates only while the robot does as it says, so never winds up when another drives."""

    def __init__(self, kp: np.ndarray = KP, ki: np.ndarray = KI, kd: np.ndarray = KD) -> None:
        self._kp, self._ki, self._kd = kp, ki, kd
        self._integral = np.zeros(2)
        self._wanted = np.zeros(2)

    def command(
        self, error: np.ndarray, error_rate: np.ndarray, applied: np.ndarray, dt: float
    ) -> np.ndarray:
        """The errors are the goal's less the vehicle's; `applied` is what the robot last took."""
        obeyed = abs(applied - self._wanted) < OBEYED_WITHIN
        self._integral += obeyed * self._ki * error * dt
        self._wanted = self._kp * error + self._integral + self._kd * error_rate
        return self._wanted.clip(-MAX_OUTPUT, MAX_OUTPUT)

"""The vehicle's existing controller: a PID on each axis. Needs only NumPy."""

import numpy as np

# The gains with the best return among those whose peak sensitivity is at most 2.5.
KP = np.array([100.0, 120.0])
KI = np.array([180.0, 240.0])
KD = np.array([70.0, 95.0])
MAX_OUTPUT = 50.0


class Pid:
    """An ordinary one: it stops integrating while it saturates, and knows of no learner."""

    def __init__(self, kp: np.ndarray = KP, ki: np.ndarray = KI, kd: np.ndarray = KD) -> None:
        self._kp, self._ki, self._kd = kp, ki, kd
        self._integral = np.zeros(2)
        self._wanted = np.zeros(2)

    def command(self, error: np.ndarray, error_rate: np.ndarray, dt: float) -> np.ndarray:
        """The errors are the goal's less the vehicle's."""
        self._integral += (abs(self._wanted) < MAX_OUTPUT) * self._ki * error * dt
        self._wanted = self._kp * error + self._integral + self._kd * error_rate
        return self._wanted.clip(-MAX_OUTPUT, MAX_OUTPUT)

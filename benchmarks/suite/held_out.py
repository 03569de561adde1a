"""Three plants that the method was not developed on. They are measured, and never tuned to."""

from collections import deque

import numpy as np

from benchmarks.suite.plants import Plant


class Crane(Plant):
    """A gantry's trolley with a load on a rope of unknown length, on random moves. A PD loop on the
    trolley, which ignores the swing."""

    dt, steps = 0.05, 400
    low, high = np.array([-3.0]), np.array([3.0])

    def begin(self, seed):
        self.x, self.rope = np.zeros(4), self.rng.uniform(1.5, 2.5)
        self.goals, self.drive = self.rng.uniform(-1, 1, 4), 0.0

    def observe(self):
        error = self.x - [self.goals[min(self.k // 100, 3)], 0, 0, 0]
        return error + self.rng.normal(0, [0.001, 0.005, 0.001, 0.005])

    def control(self, s):
        return [-1.2 * s[0] - 1.8 * s[1]]

    def move(self, command):
        for _ in range(5):
            self.drive += 0.1 * (command[0] - self.drive)
            _, _, angle, rate = self.x
            swing = -(9.81 * np.sin(angle) + self.drive * np.cos(angle)) / self.rope - 0.03 * rate
            self.x[[1, 3]] += 0.01 * np.array([self.drive, swing])
            self.x[[0, 2]] += 0.01 * self.x[[1, 3]]
        off = self.x[0] - self.goals[self.k // 100]
        return -(off**2) - 50 * self.x[2] ** 2, abs(self.x[2]) > 0.8, False


class Tanks(Plant):
    """Johansson's four coupled tanks in their minimum-phase setting, with a leak that wanders. Two
    PI loops that know nothing of each other follow setpoints that jump."""

    dt, steps = 3.0, 300
    low, high = np.zeros(2), np.full(2, 10.0)
    AREAS, OUTLETS = np.array([28.0, 32, 28, 32]), np.array([0.071, 0.057, 0.071, 0.057])

    def begin(self, seed):
        self.levels, self.integral = np.array([12.4, 12.7, 1.8, 1.4]), np.full(2, 3.0)
        self.goals, self.leak = self.rng.uniform(10, 15, (5, 2)), np.zeros(2)

    def observe(self):
        seen, goal = self.levels + self.rng.normal(0, 0.02, 4), self.goals[self.k // 75]
        return np.r_[seen[:2] - goal, seen[2:], goal]

    def control(self, s):
        self.integral = np.clip(self.integral - self.dt * 0.5 / 60 * s[:2], 0, 10)
        return self.integral - 0.5 * s[:2]

    def move(self, volts):
        self.leak += -self.leak / 50 + self.rng.normal(0, 0.05, 2)
        first, second = volts * [3.33, 3.35]
        for _ in range(6):
            out = self.OUTLETS * np.sqrt(2 * 981 * self.levels.clip(min=0))
            into = np.array([0.7 * first, 0.6 * second, 0.4 * second, 0.3 * first])
            into[:2] += out[2:] + self.leak
            self.levels = self.levels + 0.5 * (into - out) / self.AREAS
        error = self.levels[:2] - self.goals[self.k // 75]
        return -error @ error, self.levels.max() > 20, False


class Ship(Plant):
    """A boat (Nomoto's model, with a slow rudder and 0.6 s of delay) that follows a weaving course
    in waves. A PID autopilot."""

    dt, steps = 0.2, 500
    low, high = np.array([-0.6]), np.array([0.6])

    def begin(self, seed):
        self.heading = self.rate = self.rudder = self.integral = 0.0
        self.wave, self.queue = np.zeros(2), deque([0.0] * 3)
        self.size, self.pace = self.rng.uniform(0.2, 0.4), self.rng.uniform(0.1, 0.2)
        self.current = self.rng.uniform(-0.05, 0.05)

    def course(self, k):
        phase = self.pace * k * self.dt
        return self.size * (1 - np.cos(phase)), self.size * self.pace * np.sin(phase)

    def observe(self):
        course, turn = self.course(self.k)
        seen = np.r_[self.heading - course, self.rate - turn] + self.rng.normal(0, 0.002, 2)
        return np.r_[seen, self.rudder, turn]

    def control(self, s):
        self.integral = np.clip(self.integral + self.dt * s[0], -2, 2)
        return [-1.0 * s[0] - 2.0 * s[1] - 0.03 * self.integral]

    def move(self, command):
        self.queue.append(command[0])
        self.rudder += self.dt * np.clip(2 * (self.queue.popleft() - self.rudder), -0.4, 0.4)
        self.wave[1] += self.dt * (-0.64 * self.wave[0] - 0.16 * self.wave[1])
        self.wave[1] += self.rng.normal(0, 0.004)
        self.wave[0] += self.dt * self.wave[1]
        push = 0.4 * (self.rudder + self.current + self.wave[0])
        self.rate += self.dt * (push - self.rate - 20 * self.rate**3) / 4
        self.heading += self.dt * self.rate
        error = self.heading - self.course(self.k + 1)[0]
        return -100 * error**2, abs(error) > 0.8, False


HELD_OUT = {"crane": Crane, "tanks": Tanks, "ship": Ship}

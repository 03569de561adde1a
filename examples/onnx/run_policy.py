"""Runs a policy that `prsrl export` wrote, with onnxruntime and NumPy alone.

python run_policy.py policy.onnx
"""

import json
import sys

import numpy as np
import onnxruntime


class Policy:
    """Call it once a period, and `reset` it when an episode starts."""

    def __init__(self, path):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(path, options)
        metadata = self._session.get_modelmeta().custom_metadata_map
        self.about = {name: json.loads(text) for name, text in metadata.items()}
        self.reset()

    def reset(self):
        self._memory = np.zeros(self.about["memory_size"])
        self._action = np.zeros(len(self.about["action_names"]))

    def __call__(self, state, advice, applied=None):
        """The command. Give `applied` if the robot got something other than the last one."""
        inputs = {
            "state": np.asarray(state, dtype=np.float64),
            "advice": np.asarray(advice, dtype=np.float64),
            "applied": self._action if applied is None else np.asarray(applied, dtype=np.float64),
            "memory": self._memory,
        }
        self._action, self._memory = self._session.run(["action", "next_memory"], inputs)
        return self._action.copy()


if __name__ == "__main__":
    policy = Policy(sys.argv[1])
    about = policy.about
    print(f"Every {about['period_sec']} s it reads {', '.join(about['state_names'])}.")
    command = policy(np.zeros(len(about["state_names"])), np.zeros(len(about["action_names"])))
    print("With all inputs at zero:")
    for row in zip(about["action_names"], command, about["action_units"], strict=True):
        print(" ", *row)

# The answer to one observation. Its stamp, episode and step are that observation's, and the
# plant ignores a command that answers any other.

builtin_interfaces/Time stamp
uint32 episode
uint32 step
float64[] action  # in the plant's units; in real time, empty leaves the step to the teacher
float64[] advice  # the teacher's, on which the action was chosen
uint8 source      # as in Decision
uint8 teacher     # as in Decision

# The share of the teacher's advice in a blended action. In real time the arbiter mixes it into
# action; in lockstep the learner already has.
float64 teacher_weight

# The learner's grounds, as in Decision. In real time the arbiter has the last word on them.
string reason
float64 distance
float64 risk

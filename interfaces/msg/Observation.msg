# A state, with the action that led to it and that action's reward.

uint8 RUNNING=0
uint8 TIME_LIMIT=1
uint8 FAILURE=2

builtin_interfaces/Time stamp
uint32 episode     # counts from 1
uint32 step        # counts from 0; a skipped number is a gap
float64[] state
float64 reward
uint8 ending       # RUNNING, TIME_LIMIT or FAILURE
float64[] applied  # what was really applied, in the plant's units; empty after a reset
uint8 applied_by   # a source, as in Decision
float64 dt         # seconds since the previous state
bool valid         # false if an input was stale or absurd: nothing is learned from this step
float64[] advice   # the teacher's action for this state; empty if the sender does not know it
float64 rating     # a person's "good"s less their "bad"s, since the previous observation

# With several teachers, each one's action in turn, and NaN for one that is silent. The advice
# above is then that of the first which is not.
float64[] all_advice

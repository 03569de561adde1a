# The case base's answer for one state. Actions are scaled to [-1, 1].

float64[] action       # without noise
float64 distance       # to the nearest case; infinite if there is none
int64 case_index       # that case, or -1
float64 theta          # the radius of the known region
float64 sigma          # the exploration noise, unless the user sets one
float64[] noise_scale  # multiplies sigma in this state
float64[] noise        # standard draws to explore with; if empty, the learner draws white ones
float64 hazard         # 1 or more calls for the teacher, whatever the gates say
bool holds             # whether an unknown state leads to a whole handover, and not to a coin
uint8 teacher          # as in Decision

# Learned across episodes, and filled in only if a chosen gate or setting needs them.
uint32 visits                 # to states within theta of this one
float64 worst_reward          # the lowest that soon followed in states like this one
float64 teacher_worst_reward  # the teacher's lowest when it drove alone, less its rewards' range
float64[] forecast            # each state entry's lowest value in the next steps, then its highest
bool poor_episode             # whether the last episode calls for a demonstration
float64[] controllability     # of lowering each action entry, then of raising it; typically -1

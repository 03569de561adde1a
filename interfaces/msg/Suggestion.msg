# The case base's answer for one state. Actions are scaled to [-1, 1].

float64[] action       # without noise
float64 distance       # to the nearest case; infinite if there is none
int64 case_index       # that case, or -1
float64 theta          # the radius of the known region
float64 sigma          # the exploration noise, unless the user sets one
float64[] noise_scale  # multiplies sigma in this state
float64 hazard         # the policy's own warning: 1 or more calls for the teacher

# Who acts on one observation, and why.

uint8 NONE=0
uint8 TEACHER=1
uint8 LEARNER=2
uint8 HUMAN=3
uint8 FALLBACK=4

builtin_interfaces/Time stamp
uint32 episode
uint32 step
uint8 source
string reason     # "known", a gate's name, "rule:NAME", or the arbiter's cause
float64 distance  # to the nearest case; infinite if there is none
float64 risk      # the probability that the teacher acts
uint8 teacher     # of several, the one whose advice counts; 0 is the first that is not silent

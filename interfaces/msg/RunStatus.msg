# The monitor's word on the run. In lockstep it lets each episode start.

uint32 episode   # the last one in the log, or 0
uint32 failures
float64[] carry  # what the plant carries into the next one
bool finished    # every node exits

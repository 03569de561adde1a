# From the bridge to the multiplexer: send this to the robot in the controller's place.

uint8[] command     # a serialised message of the robot's type; empty gives the robot back
bool corrects       # it is another teacher's, which the controller's latest replaces in the end
float64 period_sec  # of the bridge, by which the multiplexer tells that it is late

float64[] correction  # in the place of a command: add this to the controller's actions
float64 lasts_sec     # with a correction: how long it holds, unless another comes
float64 max_age_sec   # with a correction: the oldest message of the controller that may get it
string actions        # with a correction: robot.action as JSON, for their fields and limits
float64[] low         # with a correction: the bounds that the user's rules now set, if any
float64[] high

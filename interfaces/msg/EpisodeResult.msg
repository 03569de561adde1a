# The plant's own account of an episode, finished or under way.

uint32 episode
uint32 steps
float64 total_reward   # NaN if data were missing
bool failed
float64 teacher_share  # of the steps
float64 learner_share  # the rest are a person's or the stop command's
float64 armed_share    # the steps in which the learner was allowed to act
float64[] carry        # what the plant carries into the next episode
string note            # which limit a failure broke, and why total_reward is NaN

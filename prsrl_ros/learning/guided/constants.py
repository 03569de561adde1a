"""The guided method's numbers. None has a unit of the plant's, and none is for one plant.

Actions are scaled to [-1, 1]. A "spread" is a signal's standard deviation in the log. "Richness" is
the number of steps that count, for each entry of the state and the action.
"""

# The log, in steps.
LATEST_STEPS = 5400
FIRST_EXPLORED_STEPS = 2400  # they identified the plant, so they are never forgotten
TEACHER_STEPS = 1800
LATEST_EPISODES = 6  # that set the operating point, and are replayed
NEAR_EPISODES = 10  # the most that count as richness, since the correction moves on
LOCALITY = 2.0  # how fast an episode's weight falls with its distance from that point
STALE_WEIGHT = 0.2  # of steps from before the plant changed

# Scales.
LEAST_ACTION_SPREAD = 0.02
LEAST_STATE_SPREAD = 0.15  # of an entry's size, for the trust region and the noise
LEAST_ROUGHNESS = 3e-4

# The known region.
LEAST_RICHNESS = 5  # of the teacher's steps, before the learner acts
MOST_CASES = 600
RANGE = 6.0  # an entry's scale is its spread, or its range over this if it has rare peaks
LEAST_THETA = 5.0  # scales
THETA_MARGIN = 2.0  # times the furthest that a usual episode is from all the others
LEAST_SURPRISE = 0.5  # spreads of the advice
FADE_STEPS = 25
YIELD = 0.7  # what a step of the teacher's leaves of the learner's authority

# Exploration.
FIRST_NOISE = 0.15  # spreads
MOST_NOISE = 0.05
NOISE_GROWTH = 1.5  # the most in one update
BLIND_GROWTH = 2.5  # while it is seen to move nothing
NOISE_COST = 0.3  # of what the reward now lacks
NOISE_COST_OF_TEACHER = 0.05  # of the teacher's mean reward
NOISE_OVERRULED = 2.0  # it shrinks, whatever the model says, if real costs are this much higher
NOISE_EXCURSION = 1.0  # spreads of any entry
NOISE_RETREAT = 1.15  # the most that it shrinks for that, as the model may be wrong
NOISE_MEMORY = 2.0  # steps, or a quarter of the delay

# The model.
LONGEST_DELAY = 160  # steps
BEYOND_CHANCE = 1.3  # standard errors, above the highest score that chance would give
SMOOTH = 0.15  # an entry is, if its own past predicts all but this share of its changes
COUPLED = 0.15  # it is, if entries that we move explain this much more of it
EXACT = 1e-3  # the share of a signal that a fit may miss, and yet explain it all
DEEPEST = 4  # steps of a history that are kept singly
MOST_BINS = 7  # in which the earlier ones are averaged
RICHNESS_PER_LAG = 25
WHITENING_LAGS = 6
OUTLIER = 6.0  # times an episode's upper quartile of squared errors
DOUBT = 3.0  # multiplies the variance of the fits' errors
TEACHER_BLOCK = 40  # steps
TEACHER_DOUBT = 10.0
MEMBERS = 4  # of the ensemble
EXTREME = 2.0  # how far out the members go, since the episodes' deviations are shrunk
VARIATION = 0.5  # of a slope, from one episode to another, before the data say more
STRENGTHS = 0.75, 1.0, 1.35, 2.0  # of the members' actuators
RINGING = 25.0  # the most by which those may multiply the energy of the teacher's answer to a kick

# The step.
RICH = 100  # with less, steps are shorter and change the gains less
SLOW = 1.3  # steps of delay, beyond which a step tells less in proportion
REPLAYED_STEPS = 3000
REPLAYED_DELAYS = 150  # if that is more
HORIZONS = 100, 200  # steps
LOAD = 0.25  # likewise, a kick that lasts for a stretch
CALM = 0.2  # episodes' costs count as they are within this factor of the usual, and then level off
KICK = 0.3  # of the noise
LEAST_RADIUS = 0.5  # sigmas
RADIUS_GROWTH = 1.4
LEAST_STEP_UNIT = 0.1  # spreads of an action, in place of a smaller sigma
STATE_RADIUS = 0.3  # spreads for each sigma of the radius
OTHER_GOALS = 0.3  # the weight of the goals in all the log, beside those that are replayed
FENCE = 2.5  # spreads beyond the states that have been safe
FENCE_PRICE = 30.0
SOFT_MARGIN = 0.85  # the share of the room to a soft limit that the replay may use
WHITENING_FLOOR = 0.01  # of the features' variances
DAMPING = 0.01  # the price of filling the trust region, in what the reward now lacks
GAIN_DAMPING = 0.002  # likewise, of changing the gains by as much
ROUGHNESS_PRICE = 0.05  # likewise, of being as rough as is allowed
ROUGHNESS_MARGIN = 0.78  # the share of the allowed roughness at which the penalty starts
ITERATIONS = 30
SHARES = 1.0, 0.5, 0.2  # of a step, that are rehearsed
HEADROOM = 2.0  # the correction's bound, in the most that the replays needed

# The boost.
EXPLAINED = 0.6  # the share of the reward's variance that a model must explain to be followed
SWITCHING = 0.3  # the share of the advice's changes in unexplained jumps, above which it is not
BOOST_STEP = 1.3
BOOST_LEVELS = 4

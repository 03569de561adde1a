# How far the bag has got. A run in lockstep waits for it.

uint32 episode  # the last one that is whole in the bag, or 0
uint32 steps    # how many of the next one the recorder has

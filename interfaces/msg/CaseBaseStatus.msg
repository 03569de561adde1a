# What the latest checkpoint holds.

uint32 episode   # the last one that it covers, or 0
uint32 cases
float64[] carry  # what the plant carried out of that episode

# Something that happened in a run, and why. Each is also a row of events.csv.

uint32 episode
int32 step     # -1 at the episode's end
string kind    # such as "withdrawn" or "proved"
string reason
bool warning   # whether it calls for attention

"""Case base, gates, improvers and criteria: arrays in, arrays out, no knowledge of any plant."""

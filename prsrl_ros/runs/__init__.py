"""The run folder: checkpoint, episode log, bag and report."""

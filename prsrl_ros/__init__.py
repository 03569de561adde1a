"""Improve on an existing controller, live, with that controller as the safety net."""

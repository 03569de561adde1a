"""The guided method: a learned correction on the teacher's live advice. Start at rule.py."""

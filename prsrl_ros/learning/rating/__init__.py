"""A person's "good" and "bad" as a reward, after Thomaz and Breazeal, and Knox and Stone."""

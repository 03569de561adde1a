"""The stand-in base under the rule "slow down near an obstacle"."""

from fast_run import FastRun
from recipes import Recipe

NEAR, SLOW = 1.5, 0.3  # m, m/s
SCAN_LAG = 0.1  # m that the base can move between two scans and a period
RULE = {"slow_down": {"when": f"gap < {NEAR}", "keep": {"speed_x": [0, SLOW]}}}


def speeds_near_people(folder, seed, seconds, **settings):
    """The run, and the speed of each corrected command that arrived with a person truly near."""
    text = Recipe("nav2_base").file.read_text()
    text = text.replace("      failure:", "        gap: {field: nearest(scan)}\n      failure:")
    (file := folder / "base.yaml").write_text(text.replace("0.005", "0.3"))
    recipe = Recipe("nav2_base", file)
    robot, speeds = recipe.stand_in(seed), []
    run, receive = FastRun(recipe, robot, seed=seed, episodes=1000, **settings), robot.receive

    def noted(message):
        action = recipe.config.read_action(message)
        if robot.gap() < NEAR - SCAN_LAG and (action != run.arbiter.advice.action).any():
            speeds.append(action[0])
        receive(message)

    robot.receive = noted
    run.go_on(seconds)
    return run, speeds

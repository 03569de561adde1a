"""`prsrl init`: reads all of a bag's topics."""

from pathlib import Path

from prsrl_ros.errors import InputError
from prsrl_ros.robot.draft import Survey
from prsrl_ros.runs.bags.reader import is_bag, open_bag
from prsrl_ros.runs.recordings.timeline import Timeline


def survey_bag(survey: Survey, path: Path) -> None:
    if not is_bag(path):
        raise InputError(f"{path} is not a bag" if path.exists() else f"{path} does not exist")
    with open_bag(path) as bag:
        topics = []
        for topic, kind in bag.types.items():
            try:
                if survey.wants(topic, kind) and next(bag.messages([topic])):
                    topics.append(topic)
            except InputError as error:
                survey.skipped[topic] = str(error.__cause__)[:200]
        timeline = Timeline(bag, topics)
        survey.is_simulated = timeline.is_simulated
        for topic, time_ns, message in bag.messages(topics):
            if survey.is_over(now_sec := timeline.seconds(time_ns)):
                break
            survey.add(topic, bag.types[topic], message, now_sec)

"""Tables of demonstrations, as people and spreadsheets save them."""

import tracemalloc

import numpy as np
import pytest
from cart import cart_problem, cart_settings, drive
from graph_harness import rows, words
from recorded_runs import trained

import prsrl_ros
from prsrl_ros.cli import main
from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Source
from prsrl_ros.plants import Helicopter, helicopter_teacher
from prsrl_ros.runs.recordings import limits, read_recordings

DRIVEN = drive(6)
HEADER = "position,speed,force\n"
BODY = "".join(",".join(map(str, row)) + "\n" for row in DRIVEN)
CLEAN = HEADER + BODY


def read(folder, text, **settings):
    path = folder / "shown.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_recordings(cart_problem(folder, recordings=path, **settings))


def with_column(name, cells):
    lines = zip(CLEAN.splitlines(), [name, *cells], strict=True)
    return "".join(f"{line},{cell}\n" for line, cell in lines)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").replace("\n", "\n,,\n\n"),
        "Cart trials, day 2\n\n" + CLEAN + "# the end\n",
        "# Position (m),SPEED [m/s], Force\n" + BODY,
        HEADER + "m,[m/s],-\n" + BODY,
        HEADER + BODY.replace("-", "−"),
        HEADER + "".join(",".join(f'"{x:,}"' for x in row) + "\n" for row in DRIVEN),
        with_column("Speed", "123456"),  # the name as it is declared beats one in other letters
        with_column("note", ["a", "", '"b, c"', "=1+1", "é", "f"]),
        with_column("note", ['"two\nlines, 3"', '5" pipe', '"spaced" ', "", "", '"open']),
        with_column("T", [20.1, 20.7, 21, 25, 25, 30]),
        CLEAN.replace("speed", "speed (metres/sec)"),
        CLEAN.rpartition(",")[0],  # no state follows the last action
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, text):
    (episode,) = read(tmp_path, text)
    np.testing.assert_array_equal(episode.states, DRIVEN[:, :2])
    np.testing.assert_allclose(4000 * episode.actions[:, 0], DRIVEN[:-1, 2])
    np.testing.assert_allclose(episode.rewards, -2 * DRIVEN[1:, 0] ** 2 - DRIVEN[:-1, 2] ** 2 / 2)
    assert episode.by(Source.TEACHER).all() and not episode.failed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no column named position, speed, force"),
        (HEADER, "no rows below its header"),
        (CLEAN.replace("speed", "sped"), "no column named speed"),
        (with_column("speed", "123456"), "2 columns named speed"),
        (CLEAN.replace("speed", "speed (km/h)"), "is in km/h, and must be in m/s"),
        (HEADER + "cm,m/s,N\n" + BODY, "is in cm, and must be in m"),
        (CLEAN + "#N/A,1,2\n1,2,3\n", "line 8: position '#N/A' is not a number"),
        (CLEAN + "1,nan,2\n", "line 8: speed 'nan' is not a believable number"),
        (CLEAN + "1,,2\n", "line 8: speed '' is empty"),
        (CLEAN + "1,2,4100\n", r"line 8: force '4100' is outside \[-4000, 4000\]"),
        (CLEAN + "1,2,3,5\n", "line 8 has more cells than the header"),
        ("position;speed;force\n1,500;0;1\n1,400;0;1\n", "may have decimals or thousands"),
        (with_column("time", range(6)), "advances by 1 s a row, not by 0.1"),
        (with_column("source", ["pilot"] * 6), "source 'pilot' must be one of teacher"),
        (with_column("failed", ["maybe"] * 6), "failed 'maybe' must be 0 or 1"),
        (with_column("note", ["", '"bump', *"abcd"]), "line 3: a quote that opens here"),
        (with_column("note", ["", '"bump', "", '5"', "", ""]), "line 3: a quote that opens here"),
        (with_column("note", ['"bump', *"abcde"]) + BODY * 2000, "line 2: a quote is never closed"),
        (CLEAN + "#DIV/0!\n1,2,3\n", "line 8: position '#DIV/0!' is not a number"),
        (with_column("Timestamp", range(0, 600, 100)), r"by 100 s a row.*'time \(ms\)'"),
        (with_column("t", [0, 0.1, "", 0.3, 0.4, 0.5]), "line 4: t '' is empty"),
        (with_column("time (m)", range(6)), "is in m, and must be in s"),
        (f"note,{HEADER},1,2,3\n,2,2,3\nTotal,3,4,6\n", "line 4: 'Total' is no step"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: value if len(value) < 60 else "table",
)
def test_a_doubtful_table_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_episodes_end_at_a_new_label_a_failure_or_a_repeated_header(tmp_path):
    assert [len(e) for e in read(tmp_path, with_column("episode", ["a", "", "b", "", "", ""]))] == [
        1,
        3,
    ]
    assert [len(e) for e in read(tmp_path, CLEAN + CLEAN)] == [5, 5]
    assert [len(e) for e in read(tmp_path, CLEAN, steps=2)] == [2, 2, 1]
    flagged = read(tmp_path, with_column("failed", [0, "", "TRUE", 0, "0.0", 0]))
    assert [(len(e), e.failed) for e in flagged] == [(2, True), (2, False)]
    assert read(tmp_path, CLEAN + "5001,0,0\n")[0].failed


@pytest.mark.parametrize(
    ("heading", "written"),
    [
        *((heading, str) for heading in ("time", "Time (sec)", "t", "T [s]", "__time", "Elapsed")),
        ("sim_time,timestamp", lambda sec: f"{sec},{1.7e9 + 3 * sec}"),
        ("time_ms", lambda sec: 1e3 * sec),
        ("millis", lambda sec: 1e3 * sec),
        ("timestamp", lambda sec: round(1.7e12 + 1e3 * sec)),
        ("timestamp", lambda sec: round(1e6 * sec)),
        ("%time", lambda sec: 17 * 10**17 + round(1e9 * sec)),
        ("sec,nanosec", lambda sec: "{},{}".format(*divmod(round(1e9 * (sec + 0.85)), 10**9))),
        ("Date Time", lambda sec: f"01/02/2024 1:07:{sec:05.2f} PM"),
        ("stamp", lambda sec: np.datetime64(1_714_607_999_850 + round(1e3 * sec), "ms")),
        ("tick", lambda sec: round(10 * sec)),
    ],
)
def test_nothing_is_learned_across_a_gap_that_any_usual_clock_shows(tmp_path, heading, written):
    cells = map(written, [0, 0.1, 0.2, 0.5, 0.61, 0.7])
    (episode,) = read(tmp_path, with_column(heading, cells))
    assert episode.valid.tolist() == [True, True, False, True, True]


def test_a_short_last_row_of_a_numbered_episode_is_no_comment(tmp_path):
    (episode,) = read(tmp_path, f"episode,{HEADER}#1,1,2,3\n#1,2,2,3\n#1,3,2\n")
    assert episode.states[:, 0].tolist() == [1, 2, 3]


def test_a_persons_steps_are_not_the_teachers(tmp_path):
    (episode,) = read(tmp_path, with_column("source", ["", "Human", "human", "teacher", "", ""]))
    assert episode.by(Source.TEACHER).tolist() == [True, False, False, True, True]


@pytest.mark.parametrize("seed", range(12))
def test_a_long_table_is_read_whole_or_refused_at_the_right_line(tmp_path, seed):
    rng = np.random.default_rng(seed)
    count = [250, 251, 500, int(rng.integers(2, 900))][seed % 4]  # cells are kept 250 to a block
    numbers = rng.uniform(-1, 1, (count, 3)).round(6)
    delimiter, decimal = [(",", "."), (";", ","), ("\t", ".")][seed % 3]
    newline = str(rng.choice(["\n", "\r\n", "\r"]))

    def written(cells):
        return delimiter.join(cells).replace(".", decimal).replace("\n", newline) + newline

    lines = [written(["position", "speed", "force", "note"])]
    for row in numbers:
        note = rng.choice(["", "é", '"two\nlines"', "\n", "\n# a comment"])
        lines.append(written([*map(str, row), note]))
    (episode,) = read(tmp_path, "".join(lines), steps=1000)
    np.testing.assert_array_equal(episode.states, numbers[:, :2])

    bad = int(rng.integers(2, len(lines)))
    lines[bad] = written(["0.5", "fast", "0.5"])
    line = "".join(lines[: bad + 1]).count(newline)
    with pytest.raises(InputError, match=f"line {line}: speed 'fast' is not a number"):
        read(tmp_path, "".join(lines))


@pytest.mark.parametrize("row", ["0,0,1\n", "0,0,1\r", '"0",0,1\r\n'])
def test_too_many_rows_are_refused_with_their_number(tmp_path, monkeypatch, row):
    monkeypatch.setattr(limits, "MAX_STEPS", 300)
    header = HEADER.replace("\n", row.partition("1")[2])
    with pytest.raises(InputError, match="have 1,000 steps, and the limit is 300"):
        read(tmp_path, header + row * 1000)


@pytest.mark.parametrize("row", ["0,0,1\n\n# lap 2\n", '0,0,1,"lap\n2"\n'])
def test_lines_that_are_no_rows_do_not_count_towards_the_limit(tmp_path, monkeypatch, row):
    monkeypatch.setattr(limits, "MAX_STEPS", 300)
    episodes = read(tmp_path, "position,speed,force,note\n" + row * 300)
    assert sum(map(len, episodes)) == 299


def test_a_line_without_end_or_a_late_bad_byte_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 2 has more than 1,000,000 characters"):
        read(tmp_path, HEADER + "0," * 600_000)
    with pytest.raises(InputError, match="not UTF-8"):
        read(tmp_path, (HEADER + "0,0,1\n" * 5000 + "# é\n").encode("cp1252"))


def test_a_table_takes_a_small_multiple_of_its_size_in_memory(tmp_path):
    text = HEADER + "0.12345678,0.12345678,0.12345678\n" * 10_000
    (tmp_path / "a.csv").write_text(text)
    problem = cart_problem(tmp_path, recordings=tmp_path / "a.csv")
    tracemalloc.start()
    try:
        read_recordings(problem)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 7 * len(text)


def test_damage_to_a_table_never_ends_in_a_traceback(tmp_path):
    rng, problem = np.random.default_rng(0), cart_problem(tmp_path, recordings=tmp_path / "a.csv")
    refused = 0
    for _ in range(300):
        text = list(with_column("step", range(6)))
        for place in rng.integers(len(text), size=rng.integers(1, 4)):
            text[place] = rng.choice([*'\n,;."#e-9 ', ""])
        (tmp_path / "a.csv").write_text("".join(text))
        try:
            episodes = read_recordings(problem)
        except InputError:
            refused += 1
            continue
        assert all(np.isfinite(part).all() for e in episodes for part in (e.states, e.rewards))
    assert 0 < refused < 300


def test_a_policy_is_derived_from_a_table_without_a_plant(tmp_path, capsys):
    driven = drive(200)
    np.savetxt(tmp_path / "a.csv", driven, delimiter=",", header=HEADER.strip())
    settings = cart_settings(tmp_path, recordings=tmp_path / "a.csv", out=tmp_path / "run")
    assert main(["derive", *words(**settings)]) == 0
    assert "Derived a policy" in capsys.readouterr().out
    policy = prsrl_ros.load(tmp_path / "run")
    action, risk = policy.act(driven[0, :2])
    assert action == pytest.approx(driven[0, 2:]) and risk < 0.05
    assert policy.act([-3000.0, 3000.0]).risk > 0.99


@pytest.fixture(scope="module")
def hovering(tmp_path_factory):
    plant, lines = Helicopter(steps=600), []
    for episode in range(3):
        state, _ = plant.reset(seed=episode)
        for _ in range(599):
            action = helicopter_teacher(state)
            following, reward, *_ = plant.step(action)
            lines.append([episode, *state, *action, reward])
            state = following
    names = ["episode", *plant.spec.state_names, *plant.spec.action_names, "reward"]
    path = tmp_path_factory.mktemp("shown") / "hover.csv"
    np.savetxt(path, lines, delimiter=",", header=",".join(names))
    return path


@pytest.mark.parametrize("method", ["guided", "prsrl", "evolution"])
def test_a_run_seeded_with_the_teacher_explores_from_its_first_episode(tmp_path, hovering, method):
    settings = {"method": method, "episodes": 1, "steps": 200}
    (fresh,) = rows(trained(tmp_path / "fresh", **settings))
    (seeded,) = rows(trained(tmp_path / "seeded", **settings, recordings=hovering))
    assert float(fresh["learner_share"]) < 0.1 < float(seeded["learner_share"])


def test_recordings_that_teach_nothing_are_refused_before_anything_is_written(tmp_path, hovering):
    with pytest.raises(InputError, match="learned nothing from the recordings"):
        trained(tmp_path / "run", method="teacher", recordings=hovering)
    assert not (tmp_path / "run").exists()

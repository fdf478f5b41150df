"""Our simulators, as Gymnasium sees them. python/trajectories_test.go holds them to Go's."""

import copy
import gc
import os
import signal
import subprocess
import sys
import time

import gymnasium
import numpy as np
import pytest
import troupe
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

SMALL = {
    "troupe/UPF-v0": {"boot": "10s"},
    "troupe/Migration-v0": {"nodes": 8, "slots": 200},
    "troupe/Embedding-v0": {"nodes": 12, "length": 20},
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SMALL)
def test_gymnasiums_checker_passes(name):
    with gymnasium.make(name, **SMALL[name]) as env:
        check_env(env.unwrapped)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_a_batch_goes_as_single_environments_do(mode):
    name = "troupe/Embedding-v0"
    native = gymnasium.make_vec(name, 3, autoreset_mode=mode, **SMALL[name])
    single = gymnasium.make_vec(name, 3, "sync", vector_kwargs={"autoreset_mode": mode}, **SMALL[name])
    assert isinstance(native, troupe.VectorEnv)
    assert data_equivalence(native.reset(seed=5), single.reset(seed=5), exact=True)
    native.action_space.seed(1)
    episodes = 0
    for _ in range(300):
        actions = native.action_space.sample()
        *got, got_info = native.step(actions)
        *want, want_info = single.step(actions)
        assert data_equivalence(got, want, exact=True)
        for key in {"action_mask", "hints", "instant", "forbidden", "final_obs"} & set(want_info):
            where = want_info["_" + key]
            assert np.array_equal(np.stack(got_info[key][where]), np.stack(want_info[key][where])), key
        episodes += got[3].sum()
    assert episodes > 6


def test_settings_and_files_are_the_tasks(tmp_path):
    trace = tmp_path / "my requests, today.csv"
    trace.write_text("time_s,rate\n" + "".join(f"{60 * row},{40 + row % 7}\n" for row in range(100)))
    with gymnasium.make("troupe/UPF-v0", trace=trace, trace_kind="rate", max_pods=30, boot="1m") as env:
        assert (env.unwrapped.setup["max_pods"], env.unwrapped.setup["boot_s"]) == (30, 60)
        env.reset(seed=1)
        budgets = [env.step(0)[4]["budget"] for _ in range(500)]
    assert 0.38 < np.mean(budgets) < 0.45  # just under 1% of 43 requests a second


@pytest.mark.parametrize(("settings", "words"), [
    ({"bot": "10s"}, 'did you mean .*--boot'),
    ({"boot": "soon"}, "expected a duration"),
    ({"max_pods": 0}, "--max-pods must be"),
    ({"trace": "nowhere.csv"}, "nowhere.csv"),
    ({"run": "nowhere"}, "nor the run folder"),
])
def test_a_bad_setting_is_named(settings, words):
    with pytest.raises(troupe.Error, match=words):
        gymnasium.make("troupe/UPF-v0", **settings)


@pytest.mark.filterwarnings("error")
def test_a_batch_takes_numpys_numbers_and_ignores_no_setting():
    with pytest.raises(troupe.Error, match="--bot"):
        gymnasium.make_vec("troupe/UPF-v0", 2, bot="10s")
    gc.collect()  # which closes it
    envs = gymnasium.make_vec("troupe/UPF-v0", 2, max_pods=np.float32(40))
    assert envs.setup["max_pods"] == 40
    assert np.array_equal(envs.reset(seed=np.int64(4))[0], envs.reset(seed=4)[0])
    with pytest.raises(ValueError, match="no option 'boot'"):
        envs.reset(options={"boot": "5s"})
    envs.close()


def test_a_missing_program_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("TROUPE_BIN", str(tmp_path))
    with pytest.raises(troupe.Error, match="has no program policy"):
        gymnasium.make("troupe/UPF-v0")


def test_the_installed_package_knows_its_checkout():
    assert (troupe.programs.checkout() / "go.mod").exists()


def test_a_bad_action_loses_nothing_and_a_forbidden_one_is_not_taken():
    with troupe.Env("embedding", nodes=12) as env, troupe.Env("embedding", nodes=12) as twin:
        for each in env, twin:
            _, info = each.reset(seed=3)
            first = np.flatnonzero(info["action_mask"])[1]
            each.step(first)
        for action in -1, 13, 0.5, [1, 2]:
            with pytest.raises(ValueError, match="from 0 to 12"):
                env.step(action)
        observation, _, _, _, info = env.step(first)  # which has a VNF already
        assert info["forbidden"]
        assert np.array_equal(observation, twin.step(0)[0])


@pytest.mark.parametrize(("settings", "weight"), [({}, 1), ({"cost_weight": 2}, 2)])
def test_the_cost_is_part_of_the_reward(settings, weight):
    with troupe.Env("upf", cost_weight=0) as plain, troupe.Env("upf", **settings) as priced:
        plain.reset(seed=1)
        priced.reset(seed=1)
        for _ in range(20):
            _, reward, _, _, info = plain.step(2)
            assert priced.step(2)[1] == reward - weight * (info["cost"] - info["budget"])
        assert info["cost"] > 0


def test_an_environment_goes_on_after_its_program_is_killed_or_it_is_copied():
    with troupe.Env("upf") as env:
        first, _ = env.reset(seed=1)
        env.simulator.child.process.kill()
        with pytest.raises(troupe.Error, match="ended with status -9"):
            env.step(0)
        for each in env, copy.deepcopy(env):
            with pytest.raises(gymnasium.error.ResetNeeded):
                each.step(0)
            assert np.array_equal(each.reset(seed=1)[0], first)


def test_a_batch_that_is_reset_after_it_was_closed_can_be_closed_again():
    envs = gymnasium.make_vec("troupe/UPF-v0", 2)
    envs.close()
    envs.reset(seed=1)
    envs.close()
    assert envs.simulator.child.process.poll() is not None


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "state=", "-p", str(pid)], capture_output=True, text=True, check=False).stdout
    return state.strip() in ("", "Z")


def test_the_program_ends_with_a_killed_parent_whose_fork_holds_its_pipe():
    script = """import os, sys, troupe
env = troupe.Env("upf")
if os.fork():
    print(env.simulator.child.process.pid, flush=True)
sys.stdin.read()"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        child = int(parent.stdout.readline())
        assert not has_ended(child)
        os.kill(parent.pid, signal.SIGKILL)
        deadline = time.monotonic() + 60
        while not has_ended(child):
            assert time.monotonic() < deadline
            time.sleep(0.05)

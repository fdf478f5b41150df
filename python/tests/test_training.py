"""troupe.train, and the policy that it returns."""

import threading

import gymnasium
import numpy as np
import pytest
import troupe
from gymnasium import spaces

SHORT = {"steps": 4096, "envs": 8, "horizon": 32, "shards": 2, "hidden": [16], "episodes": 4, "workers": 1, "learning_rate": 0.01, "quiet": True}


@pytest.fixture(autouse=True)
def in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


class Offload(gymnasium.Env):
    """The best host is masked, and the next best is the one that the observation names."""

    observation_space = spaces.Dict(best=spaces.Discrete(2, start=1))
    action_space = spaces.Dict(share=spaces.Box(0, 2, (1,), np.float64), host=spaces.Discrete(3, start=1), window=spaces.Box(15, 63, (), np.int32))
    target = 0.0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.best = int(self.np_random.integers(1, 3))
        return {"best": self.best}, {"mask": {"host": [1, 1, 0]}}

    def step(self, action):
        assert self.action_space.contains(action) and action["host"] != 3, action
        reward = (action["host"] == self.best) - abs(action["share"][0] - self.target) + action["window"] / 63
        return {"best": self.best}, reward, True, False, {"metrics": {"window": action["window"].item(), "remark": "no number"}}


def test_the_policy_answers_as_step_takes_it_and_keeps_the_mask():
    env = Offload()
    env.target = 1.5  # which the actors' copies must have too
    policy = troupe.train(env, **SHORT)
    for best in 1, 2:
        action = policy({"best": best}, info=env.reset()[1])
        assert env.action_space.contains(action)
        assert action["host"] == best and abs(action["share"][0] - 1.5) < 0.25 and action["window"] > 50
    assert policy({"best": 1}, [0, 1, 0])["host"] == 2
    assert '"window"' in str(policy.results["results"]).replace("'", '"')
    for mask, words in (None, "trained with a mask"), ([1, 1], "has the shape"), ([0, 0, 0], "allows no"):
        with pytest.raises(ValueError, match=words):
            policy({"best": 1}, mask)
    policy.reset()
    with pytest.raises(ValueError, match="trained with a mask"):
        policy({"best": 1}, info={})
    assert troupe.Policy(policy.run, env)({"best": 2}, [1, 1, 0])["host"] == 2


class Cue(gymnasium.Env):
    """It pays for repeating, two steps later, what it showed at first."""

    observation_space = spaces.Discrete(3)
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue = int(self.np_random.integers(2))
        self.steps = 0
        return self.cue, {}

    def step(self, action):
        self.steps += 1
        return 2, float(self.steps == 3 and action == self.cue), self.steps == 3, False, {}


def test_a_recurrent_policy_remembers_until_it_is_reset():
    policy = troupe.train(Cue, recurrent=True, **SHORT | {"steps": 16384})
    for cue in 0, 1, 0:
        policy.reset()
        assert [policy(observation) for observation in (cue, 2, 2)][-1] == cue


def test_the_weights_do_not_depend_on_the_actors_or_on_how_the_environment_is_given():
    by_id = troupe.train("CartPole-v1", **SHORT)
    as_object = troupe.train(gymnasium.make("CartPole-v1"), **SHORT | {"workers": 2})
    assert by_id.results["weights_sha256"] == as_object.results["weights_sha256"]


def test_a_run_is_not_taken_for_that_of_another_environment():
    brief = SHORT | {"steps": 256, "out": "run", "resume_if_exists": True}
    policy = troupe.train(gymnasium.make("Pendulum-v1", g=9.0), **brief)
    with pytest.raises(troupe.Error, match="g=2"):
        troupe.train(gymnasium.make("Pendulum-v1", g=2.0), **brief)
    weaker = gymnasium.wrappers.RescaleAction(gymnasium.make("Pendulum-v1"), np.float32(-1), np.float32(1))
    with pytest.raises(ValueError, match="other spaces"):
        troupe.Policy(policy.run, weaker)


def test_an_id_brings_its_batched_form():
    assert troupe.train("CartPole-v1", vector=True, **SHORT).results["steps"] == SHORT["steps"]
    with pytest.raises(troupe.Error, match="given by its ID"):
        troupe.train(Cue, vector=True, **SHORT)


def test_our_own_environments_train_with_or_without_a_wrapper():
    for wrap in (lambda env: env), (lambda env: gymnasium.wrappers.TimeLimit(env, 50)):
        with wrap(gymnasium.make("troupe/Embedding-v0", nodes=8, length=20)) as env:
            policy = troupe.train(env, **SHORT | {"steps": 256, "envs": 2})
            observation, info = env.reset(seed=1)
            assert info["action_mask"][policy(observation, info=info)]


def test_a_fault_is_named():
    with pytest.raises(troupe.Error, match="--envs must be"):
        troupe.train("CartPole-v1", envs=0)
    env = Cue()
    env.lock = threading.Lock()
    with pytest.raises(TypeError, match="a function that makes one"):
        troupe.train(env)

"""Fully jitted PPO on CartPole-v1, in the style of PureJaxRL. Prints one JSON line.

By default 64 envs x 128 steps, 4 epochs, minibatch 2048, separate 64x64 tanh MLPs, Adam, float32.
--devices 2 splits envs and minibatches over two CPU devices and averages the gradients.
As in PureJaxRL, a time-limit ending is treated as terminal.
"""
import argparse
import json
import math
import os
import resource
import time
from collections.abc import Callable

import jax
import jax.numpy as jnp
import optax
from jax import Array

Layers = list[tuple[Array, Array]]

STEPS, EPOCHS = 128, 4
GAMMA, LAMBDA, CLIP = 0.99, 0.95, 0.2
OPTIMIZER = optax.chain(optax.clip_by_global_norm(0.5), optax.adam(1e-3, eps=1e-5))


def process_age() -> float:
    with open("/proc/self/stat") as f:
        ticks = int(f.read().rsplit(")", 1)[1].split()[19])
    return time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")


def init_mlp(key: Array, hidden: int, outputs: int, gain: float) -> Layers:
    layers = [(4, hidden, 2**0.5), (hidden, hidden, 2**0.5), (hidden, outputs, gain)]
    return [(jax.nn.initializers.orthogonal(g)(k, (i, o)), jnp.zeros(o))
            for k, (i, o, g) in zip(jax.random.split(key, 3), layers)]


def mlp(layers: Layers, x: Array) -> Array:
    for w, b in layers[:-1]:
        x = jnp.tanh(x @ w + b)
    return x @ layers[-1][0] + layers[-1][1]


def cartpole(state: Array, action: Array) -> tuple[Array, Array]:
    x, v, theta, omega = state.T
    cos, sin = jnp.cos(theta), jnp.sin(theta)
    push = (jnp.where(action == 1, 10.0, -10.0) + 0.05 * omega**2 * sin) / 1.1
    alpha = (9.8 * sin - cos * push) / (0.5 * (4 / 3 - 0.1 * cos**2 / 1.1))
    state = state + 0.02 * jnp.stack([v, push - 0.05 * alpha * cos / 1.1, omega, alpha], 1)
    return state, (jnp.abs(state[:, 0]) > 2.4) | (jnp.abs(state[:, 2]) > math.radians(12))


def fresh_states(key: Array, *shape: int) -> Array:
    return jax.random.uniform(key, (*shape, 4), minval=-0.05, maxval=0.05)


def loss(params: dict[str, Layers], batch: list[Array]) -> Array:
    obs, action, old_logp, advantage, target = batch
    logps = jax.nn.log_softmax(mlp(params["actor"], obs))
    ratio = jnp.exp(jnp.where(action == 1, logps[:, 1], logps[:, 0]) - old_logp)
    advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    gain = jnp.minimum(ratio * advantage, jnp.clip(ratio, 1 - CLIP, 1 + CLIP) * advantage).mean()
    entropy = -(jnp.exp(logps) * logps).sum(1).mean()
    return -gain - 0.01 * entropy + 0.5 * ((mlp(params["critic"], obs)[:, 0] - target) ** 2).mean()


def make_train(envs: int, hidden: int, minibatches: int, updates: int, sharded: bool) -> Callable[[Array, Array], Array]:
    def update(carry: tuple, _: None) -> tuple[tuple, tuple[Array, Array]]:
        params, opt_state, state, age, key = carry
        key, k_act, k_reset, k_shuffle = jax.random.split(key, 4)

        def act(carry: tuple[Array, Array], noise: tuple[Array, Array]) -> tuple[tuple, tuple]:
            obs, age = carry
            uniform, fresh = noise
            logps = jax.nn.log_softmax(mlp(params["actor"], obs))
            action = (uniform < jnp.exp(logps[:, 1])).astype(jnp.int32)
            state, fell = cartpole(obs, action)
            done = fell | (age + 1 >= 500)
            out = obs, action, jnp.where(action == 1, logps[:, 1], logps[:, 0]), done, done * (age + 1)
            return (jnp.where(done[:, None], fresh, state), jnp.where(done, 0, age + 1)), out

        noise = jax.random.uniform(k_act, (STEPS, envs)), fresh_states(k_reset, STEPS, envs)
        (state, age), (obs, action, logp, done, returns) = jax.lax.scan(act, (state, age), noise)
        values = mlp(params["critic"], jnp.concatenate([obs, state[None]]).reshape(-1, 4)).reshape(-1, envs)
        live = 1.0 - done
        delta = 1.0 + GAMMA * live * values[1:] - values[:-1]
        _, advantage = jax.lax.scan(lambda a, x: (x[0] + GAMMA * LAMBDA * x[1] * a,) * 2,
                                    jnp.zeros(envs), (delta, live), reverse=True)
        data = [a.reshape(STEPS * envs, *a.shape[2:])
                for a in (obs, action, logp, advantage, advantage + values[:-1])]

        def learn(carry: tuple, rows: Array) -> tuple[tuple, None]:
            params, opt_state = carry
            grads = jax.grad(loss)(params, [a[rows] for a in data])
            if sharded:
                grads = jax.lax.pmean(grads, "device")
            change, opt_state = OPTIMIZER.update(grads, opt_state)
            return (optax.apply_updates(params, change), opt_state), None

        rows = jax.vmap(lambda k: jax.random.permutation(k, STEPS * envs))(jax.random.split(k_shuffle, EPOCHS))
        (params, opt_state), _ = jax.lax.scan(learn, (params, opt_state), rows.reshape(EPOCHS * minibatches, -1))
        return (params, opt_state, state, age, key), (returns.sum(), done.sum())

    def train(init_key: Array, key: Array) -> Array:
        k_actor, k_critic = jax.random.split(init_key)
        key, k_env = jax.random.split(key)
        params = {"actor": init_mlp(k_actor, hidden, 2, 0.01), "critic": init_mlp(k_critic, hidden, 1, 1.0)}
        carry = params, OPTIMIZER.init(params), fresh_states(k_env, envs), jnp.zeros(envs, jnp.int32), key
        _, (returns, episodes) = jax.lax.scan(update, carry, length=updates)
        return returns[-10:].sum() / episodes[-10:].sum()

    return train


def main() -> None:
    p = argparse.ArgumentParser(description=__doc__)
    p.add_argument("--devices", type=int, choices=[1, 2], default=1)
    p.add_argument("--steps", type=int, default=1228800)
    p.add_argument("--envs", type=int, default=64)
    p.add_argument("--hidden", type=int, default=64)
    p.add_argument("--minibatch", type=int, default=2048)
    p.add_argument("--seed", type=int, default=0)
    args = p.parse_args()
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", args.devices)
    updates = math.ceil(args.steps / (args.envs * STEPS))
    train = make_train(args.envs // args.devices, args.hidden, args.envs * STEPS // args.minibatch, updates, args.devices > 1)
    init_key, key = jax.random.split(jax.random.PRNGKey(args.seed))
    if args.devices > 1:
        train, key = jax.pmap(train, "device", in_axes=(None, 0)), jax.random.split(key, args.devices)
    else:
        train = jax.jit(train)
    train = train.lower(init_key, key).compile()
    startup = process_age()
    wall, cpu = time.perf_counter(), time.process_time()
    score = jax.block_until_ready(train(init_key, key))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    steps = updates * args.envs * STEPS
    print(json.dumps({
        "peer": "jax", "version": jax.__version__, **vars(args), "xla_flags": os.getenv("XLA_FLAGS", ""),
        "steps_per_s": round(steps / wall), "steps": steps, "wall_s": round(wall, 3), "cpu_s": round(cpu, 3),
        "startup_s": round(startup, 2), "mean_return": round(float(score.mean()), 1),
        "peak_rss_mib": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}))


if __name__ == "__main__":
    main()

"""Train a controller with Stable-Baselines3's PPO, and compare it with random and zero actions.

pip install ".[examples]"
python examples/train_ppo.py [--env amble/VoxelWalk-v0] [--body FILE] [--steps 200000] [--seed 0]
"""

import argparse
from functools import partial

import gymnasium
import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

import amble  # noqa: F401  Registers the ids.


def train(make_env, steps, seed):
    """Return a policy: a function from an observation to an action."""
    envs = VecNormalize(make_vec_env(make_env, n_envs=16, seed=seed), gamma=0.9)
    model = PPO(
        "MlpPolicy",
        envs,
        n_steps=64,
        batch_size=256,
        n_epochs=5,
        learning_rate=lambda remaining: 5e-4 * remaining,
        gamma=0.9,  # A muscle's push pays off within a cycle, which is 16 steps.
        policy_kwargs={"log_std_init": -1},
        seed=seed,
        device="cpu",
    ).learn(steps)
    return lambda observation: model.predict(envs.normalize_obs(observation), deterministic=True)[0]


def mean_return(env, policy, episodes=10):
    total = 0.0
    for seed in range(episodes):
        observation, done = env.reset(seed=seed)[0], False
        while not done:
            observation, reward, terminated, truncated, _ = env.step(policy(observation))
            total, done = total + reward, terminated or truncated
    return total / episodes


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--env", default="amble/VoxelWalk-v0")
    parser.add_argument("--body", help="a creature's file or name, or a run folder")
    parser.add_argument("--steps", type=int, default=200_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)

    # The sprint world has no warm-up, so every step is rewarded.
    make_env = partial(gymnasium.make, options.env, body=options.body, world="sprint")
    env = make_env()
    env.action_space.seed(options.seed)
    policies = {
        "zero": lambda _: np.zeros(env.action_space.shape),
        "random": lambda _: env.action_space.sample(),
        "PPO": train(make_env, options.steps, options.seed),
    }
    returns = {name: mean_return(env, policy) for name, policy in policies.items()}
    for name, value in returns.items():
        print(f"{name:>6}: {value:6.2f}")
    return returns


if __name__ == "__main__":
    main()

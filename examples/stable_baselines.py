"""Stable-Baselines3's PPO on DoorKey, seen through an abstraction. It needs `pip install stable-baselines3`."""

from stable_baselines3 import PPO

from asprl.experiments.gymnasium_env import AbstractEnv

with AbstractEnv("MiniGrid-DoorKey-8x8-v0", states=64, actions=8) as env:
    model = PPO("MlpPolicy", env, gamma=0.9, n_steps=512, seed=0, device="cpu").learn(20_000)

    returns = []
    for seed in range(1000, 1100):
        observation, _ = env.reset(seed=seed)
        ended = False
        while not ended:
            action, _ = model.predict(observation)
            observation, reward, terminated, truncated, _ = env.step(action)
            ended = terminated or truncated
        returns.append(reward)
    print(f"Solved {sum(r > 0 for r in returns)} of 100 new layouts, with a mean return of {sum(returns) / 100:.3f}.")

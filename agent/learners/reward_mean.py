"""The mean of a noisy reward, over far more samples than a model's counts remember."""

from msgspec import Struct

RECENT = 100
"""About how many of the latest rewards are compared with the mean."""
CHANGED = 5.0
"""In standard errors. It is high because the comparison is repeated at every sample."""


class RewardMean(Struct, array_like=True, gc=False):
    """All rewards count alike, until the recent ones show that the world has changed."""

    samples: int = 0
    mean: float = 0.0
    variance: float = 0.0
    recent: float = 0.0

    def add(self, reward: float) -> None:
        self.samples += 1
        error = reward - self.mean
        if not error and not self.variance:
            return
        self.mean += error / self.samples
        self.variance += (error * (reward - self.mean) - self.variance) / self.samples
        self.recent += (reward - self.recent) / min(self.samples, RECENT)
        # A fading mean with this step size is as precise as a plain one of twice as many samples.
        if (self.recent - self.mean) ** 2 > CHANGED**2 * self.variance / (2 * RECENT):
            self.samples = min(self.samples, RECENT)
            self.mean = self.recent

"""Reinforcement learning over abstractions written as Answer Set Programs."""

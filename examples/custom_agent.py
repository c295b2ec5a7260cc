"""Q-learning over the two services, with nothing but ZeroMQ and msgpack. docs/protocol.md has the messages.

asprl serve environment &
asprl serve abstraction blocks &
python examples/custom_agent.py
"""

import random
import sys

import msgpack
import zmq

ALPHA, EPSILON, GAMMA, EPISODES = 0.05, 0.1, 0.9, 400


def client(endpoint):
    socket = zmq.Context.instance().socket(zmq.DEALER)
    socket.linger, socket.rcvtimeo = 0, 20_000
    socket.connect(endpoint)

    def ask(kind, **fields):
        """Send a batch of one, and return its result."""
        socket.send(msgpack.packb({"v": 1, "type": kind, **fields}))
        reply = msgpack.unpackb(socket.recv())
        result = reply if "error" in reply else reply["results"][0]
        if "error" in result:
            sys.exit(result["error"]["message"])
        return result

    return ask


def main(environment_at="tcp://127.0.0.1:5555", abstraction_at="tcp://127.0.0.1:5556", env="blocks:4"):
    environment, abstraction = client(environment_at), client(abstraction_at)
    rng, table, session, returns = random.Random(0), {}, "", []

    def observe(outcome, memory, last_action=None):
        """Return the concrete actions of each abstract action, and the abstract actions' values."""
        facts = outcome["state"] + [f"remembered({term})" for term in memory.get("terms", ())]
        if memory:
            facts.append(f"did({last_action})")
        view = abstraction("abstract", states=[{"state": facts, "actions": outcome["actions"]}])
        if "remember" in view:  # Only if the abstraction has a memory.
            memory["terms"] = {*memory.get("terms", ()), *view["remember"]} - {*view.get("forget", ())}
        row = (view["state"], *view["actions"])
        return view["actions"], table.setdefault(row, dict.fromkeys(view["actions"], 0.0))

    for episode in range(1, EPISODES + 1):
        outcome = environment("play", moves=[{"type": "reset", "env": env, "episode": episode, "session": session}])
        session, total, step, memory = outcome["session"], 0.0, 0, {}
        groups, values = observe(outcome, memory)
        while not outcome["terminated"] and not outcome["truncated"]:
            chosen = rng.choice(list(values)) if rng.random() < EPSILON else max(values, key=values.get)
            step += 1
            move = {"type": "step", "session": session, "step": step, "action": rng.choice(groups[chosen])}
            outcome = environment("play", moves=[move])
            total += outcome["reward"]
            groups, next_values = (None, {}) if outcome["terminated"] else observe(outcome, memory, move["action"])
            target = outcome["reward"] + GAMMA * max(next_values.values(), default=0.0)
            values[chosen] += ALPHA * (target - values[chosen])
            values = next_values
        returns.append(total)
    print(f"Mean return: first 10 episodes {sum(returns[:10]) / 10:.1f}, last 100 {sum(returns[-100:]) / 100:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])

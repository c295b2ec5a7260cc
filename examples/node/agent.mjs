// Tabular Q-learning over abstract states, speaking docs/protocol.md.
// Start `asprl serve environment` and `asprl serve abstraction`, then:
//   npm install --prefix examples/node
//   node examples/node/agent.mjs [ENVIRONMENT_ENDPOINT] [ABSTRACTION_ENDPOINT] [ENV]
import { decode, encode } from "@msgpack/msgpack";
import { Dealer } from "zeromq";

const [ENVIRONMENT = "tcp://127.0.0.1:5555", ABSTRACTION = "tcp://127.0.0.1:5556", ENV = "blocks:4"] =
  process.argv.slice(2);
const ALPHA = 0.05, EPSILON = 0.1, GAMMA = 0.9, EPISODES = 400;

let seed = 1; // Math.random cannot be seeded.
const random = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
const pick = (items) => items[Math.floor(random() * items.length)];
const mean = (xs) => (xs.reduce((a, b) => a + b) / xs.length).toFixed(1);

function checked(reply) {
  if (!reply.error) return reply;
  console.error(`${reply.error.code}: ${reply.error.message}`);
  process.exit(1);
}

function connect(endpoint) {
  const socket = new Dealer({ receiveTimeout: 1000, linger: 0 });
  socket.connect(endpoint);
  let lastId = 0;
  const send = (message) => socket.send(encode({ v: 1, id: ++lastId, ...message }));
  return async function request(message) {
    await send(message);
    const id = lastId; // Later ids are pings about this attempt; replies to earlier ones are stale.
    for (;;) {
      const frames = await socket.receive().catch((error) => {
        if (error.code !== "EAGAIN") throw error;
      });
      const reply = frames && decode(frames[0]);
      if (!reply) await send({ type: "ping" });
      else if (reply.id === id || reply.id === 0) return checked(reply); // 0: our id was unreadable.
      else if (reply.id > id && !checked(reply).pending) return request(message);
    }
  };
}

const environment = connect(ENVIRONMENT), abstraction = connect(ABSTRACTION);
const play = async (move) => (await environment({ type: "play", moves: [move] })).results[0];
const table = new Map();

async function look({ state, actions }) {
  const reply = await abstraction({ type: "abstract", program: "blocks", states: [{ state, actions }] });
  const view = checked(reply.results[0]);
  const names = Object.keys(view.actions);
  const key = JSON.stringify([view.state, names]); // One label can come with different actions.
  if (!table.has(key)) table.set(key, names.map(() => 0));
  return { q: table.get(key), covers: Object.values(view.actions) };
}

const returns = [];
let session = "";
for (let episode = 1; episode <= EPISODES; episode++) {
  const reset = { type: "reset", env: ENV, seed: 0, episode }, taken = [];
  let result = checked(await play({ ...reset, session })), total = 0;
  session = result.session;
  let view = result.terminated ? null : await look(result);
  while (!result.terminated && !result.truncated) {
    const { q, covers } = view, explore = random() < EPSILON, best = Math.max(...q);
    const choice = pick([...q.keys()].filter((i) => explore || q[i] === best));
    taken.push(pick(covers[choice]));
    result = await play({ type: "step", session, step: taken.length, action: taken.at(-1) });
    // A restarted server has forgotten the episode, but the same actions reproduce it.
    if (result.error?.code === "unknown_session") result = await play({ ...reset, replay: taken });
    session = checked(result).session ?? session;
    view = result.terminated ? null : await look(result); // A truncated state still has a value.
    q[choice] += ALPHA * (result.reward + GAMMA * (view ? Math.max(...view.q) : 0) - q[choice]);
    total += result.reward;
  }
  returns.push(total);
}
await environment({ type: "close", sessions: [session] });
console.log(`Mean return: first 10 episodes ${mean(returns.slice(0, 10))}, last 100 ${mean(returns.slice(-100))}`);

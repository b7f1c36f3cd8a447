/** The worker API, with an outbox: what a worker does is kept, then sent in order until the server has it. */

export class BadLink extends Error {}

const sleep = (seconds) =>
  new Promise((wake) => {
    setTimeout(wake, 1000 * seconds);
    addEventListener("online", wake, { once: true });
  });

/** Resolves once the server has given a verdict, however long it is away. Every call is safe to repeat. */
export function connect(token, onOffline) {
  return async function call(path, body) {
    const headers = { Authorization: `Bearer ${encodeURIComponent(token)}`, "Content-Type": "application/json" };
    for (let tries = 0; ; tries++) {
      const request = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal: AbortSignal.timeout(30_000) };
      const reply = await fetch(`/api/v1/${path}/`, request).catch(() => null);
      const data = reply && reply.status < 500 && reply.status !== 429 && (await reply.json().catch(() => null));
      onOffline(!data);
      if (data && reply.status === 401) throw new BadLink();
      if (data) return { ok: reply.ok, data };
      await sleep(Math.min(8, 2 ** tries / 2));
    }
  };
}

export function openOutbox(store, call, onReply) {
  const waiting = () => store.get("outbox") ?? [];
  let sending = null;

  async function drain() {
    for (let [entry] = waiting(); entry; [entry] = waiting()) {
      const reply = await call(`assignments/${entry.id}/${entry.action}`, { ...entry.body, upcoming: true });
      store.set("outbox", waiting().filter((other) => other.key !== entry.key));
      await onReply(reply, entry);
    }
  }

  return {
    waiting,
    add: (entry) => store.set("outbox", [...waiting(), { ...entry, key: `${Date.now()}/${Math.random()}` }]),
    flush: () => (sending ??= drain().finally(() => (sending = null))),
  };
}

// Compare two graphs on an rwt cluster from Node.js, with a Redis client alone.
//
//   npm install
//   RWT_REDIS_URL=redis://:password@host:6379/0 node send.js

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "redis";

// Queues a task in Celery's message protocol 2, and returns its id.
async function send(redis, task, kwargs) {
  const id = randomUUID();
  const message = {
    body: Buffer.from(JSON.stringify([[], kwargs, {}])).toString("base64"),
    "content-type": "application/json",
    "content-encoding": "utf-8",
    headers: { lang: "js", task, id },
    properties: {
      body_encoding: "base64",
      correlation_id: id,
      delivery_tag: randomUUID(),
      delivery_info: { exchange: "", routing_key: "rwt" },
    },
  };
  await redis.lPush("rwt", JSON.stringify(message));
  return id;
}

async function result(redis, id, timeoutMs = 60_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(20)) {
    const meta = JSON.parse(await redis.get(`celery-task-meta-${id}`));
    if (meta?.status === "SUCCESS") return meta.result;
    if (["FAILURE", "REVOKED"].includes(meta?.status)) throw new Error(meta.result.exc_message[0]);
  }
  throw new Error(`Job ${id} has no result yet.`);
}

const url = process.env.RWT_REDIS_URL;
if (!url) throw new Error("Set RWT_REDIS_URL.");
const redis = await createClient({ url }).connect();
try {
  const ring = Array.from({ length: 50 }, (_, node) => [node, (node + 1) % 50]);
  const star = Array.from({ length: 49 }, (_, node) => ["hub", `leaf ${node}`]);
  const id = await send(redis, "rwt.compare", { a: { edges: ring }, b: { edges: star } });
  console.log(JSON.stringify(await result(redis, id)));
} finally {
  await redis.quit();
}

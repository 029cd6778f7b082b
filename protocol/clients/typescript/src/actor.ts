// What an actor's author writes, and how it is declared to the server.

import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { BusError } from "./error.js";
import type { Effect, MountOffer, OfferedOp } from "./protocol.js";

/** A schema from Zod, ArkType or any other library that follows Standard Schema and gives JSON Schema. */
export type Schema<Value = unknown> = StandardSchemaV1<unknown, Value> & StandardJSONSchemaV1<unknown, Value>;

/** Who calls, as the server has established it. */
export interface Caller {
  user: string;
  /** The agent that calls on the user's behalf. */
  agent?: string;
  project?: string;
  /** What the host's own sign-in knows of the user. */
  claims?: unknown;
}

export interface Call {
  caller: Caller;
  /** Aborts when the caller cancels, leaves or runs out of time. A write should not stop halfway for it. */
  signal: AbortSignal;
  /** Sends an event to the mount's subscribers; with `user`, to that user's alone. */
  publish(event: unknown, user?: string): void;
}

export interface Op<Input = any> {
  effect: Effect;
  /** Models and people choose the op by this. */
  description?: string;
  /** A payload that does not fit is refused, and the op does not run. Without it, the op takes none. */
  input?: Schema<Input>;
  /** Describes the reply, or each item of a stream. */
  output?: Schema;
  /** No agent may call it, and it is never offered as a tool. */
  peopleOnly?: boolean;
  /** By default 30 seconds. */
  deadlineMs?: number;
  /** Answers with a reply. An op has either this or `stream`. */
  run?(input: Input, call: Call): unknown;
  /** Answers with a stream. */
  stream?(input: Input, call: Call): AsyncIterable<unknown> | Iterable<unknown>;
}

export interface Actor<Inputs = Record<string, any>> {
  description?: string;
  componentClass?: string;
  /** The state that a model or a person is shown. Nothing else is. */
  snapshot?(call: Call): unknown;
  ops?: { [Name in keyof Inputs]: Op<Inputs[Name]> };
}

export function declare({ description, componentClass, ops = {} }: Actor): MountOffer {
  return { description, componentClass, ops: Object.entries(ops).map(([name, op]) => declareOp(name, op)) };
}

function declareOp(name: string, op: Op): OfferedOp {
  if (!op.run === !op.stream) throw new TypeError(`The op \`${name}\` needs one of \`run\` and \`stream\`.`);
  function describe(side: "input" | "output") {
    if (!op[side]) return undefined;
    const convert = op[side]["~standard"]?.jsonSchema;
    if (convert) return convert[side]({ target: "draft-2020-12" });
    throw new TypeError(
      `The ${side} of \`${name}\` must be a Standard JSON Schema, such as one from Zod 4.2.`,
    );
  }
  const { effect, description, peopleOnly, deadlineMs } = op;
  const output = op.stream ? { itemSchema: describe("output") ?? {} } : { outputSchema: describe("output") };
  const inputSchema = describe("input") ?? { type: "object", properties: {} };
  return { name, effect, description, peopleOnly, deadlineMs, inputSchema, ...output };
}

export async function readInput({ input }: Op, payload: unknown) {
  if (!input) return undefined;
  let result = await input["~standard"].validate(payload);
  // A call without a payload is one that leaves every field out.
  if (result.issues && payload === null) result = await input["~standard"].validate({});
  if (!result.issues) return result.value;
  const problems = result.issues.map(({ path = [], message }) => {
    const field = path.map((step) => String(typeof step === "object" ? step.key : step)).join(".");
    return field ? `${field}: ${message}` : message;
  });
  throw new BusError({ code: "bad_payload", message: problems.join("; ") });
}

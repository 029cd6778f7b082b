import type { Activity, BuiltinOps, Failure, Request as SentRequest, SystemOps } from "./protocol.js";

export type Request = Omit<SentRequest, "id"> & { id?: string };

/** An answer to a request. */
export type Frame =
  | { id: string; op: "$reply"; payload: unknown }
  | { id: string; op: "$error"; payload: Failure }
  | { id: string; op: "$ack"; payload: unknown }
  | { id: string; op: "$activity"; seq: number; payload: Activity };

/** The ops whose types are known, by mount. Add your own with `declare module "mountbus"`. */
export interface Ops extends SystemOps {}

type Signature<To, Op> = Op extends keyof BuiltinOps
  ? BuiltinOps[Op]
  : To extends keyof Ops
    ? Op extends keyof Ops[To]
      ? Ops[To][Op]
      : unknown
    : unknown;

/** The type of an op's `input`, `output`, `ack` or `item`; `unknown` for an op that is not in `Ops`. */
export type Part<To, Op, Name extends string> =
  Signature<To, Op> extends Record<Name, infer Type> ? Type : unknown;

/** Any name, with the known ones offered for completion. */
export type MountName = keyof Ops | (string & {});
export type OpName<To> = (To extends keyof Ops ? keyof Ops[To] & string : never) | (string & {});

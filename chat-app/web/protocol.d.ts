// The payloads that the page reads and sends, generated from `protocol/schema.json`, and its own view of the settings.

import type * as generated from "../../protocol/clients/typescript/src/protocol.js";

export type * from "../../protocol/clients/typescript/src/protocol.js";
export type { Frame, Request } from "./vendor/mountbus.js";

export type Health = generated.Pong;
export type Message = generated.TranscriptMessage;
export type MountNode = generated.Node;

/** Each op's reply, by its name. */
type Replies<Ops> = { [Op in keyof Ops]: Ops[Op] extends { output: infer Reply } ? Reply : never };
export type OpsOf<Mount extends keyof generated.SystemOps> = Replies<generated.SystemOps[Mount]>;

export type BuiltinOps = Replies<generated.BuiltinOps>;
export type ApprovalsOps = OpsOf<"system.approvals">;
export type ConfigOps = Omit<OpsOf<"system.config">, "get"> & { get: Settings };
export type InferenceOps = OpsOf<"system.inference">;
export type MountsOps = OpsOf<"system.mounts">;
export type SessionOps = OpsOf<"system.session_state">;

/** The part of JSON Schema that the inspector's forms know. */
export type Schema = {
  type?: string | string[];
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  minimum?: number;
  maximum?: number;
  properties?: Record<string, Schema | boolean>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  $ref?: string;
};

/** The settings that the page reads. */
export type Settings = {
  default_model?: string | null;
  providers: Record<string, { base_url: string; key_store?: "keychain" | "file" | "memory" | null }>;
  spend: {
    day_cap: number | null;
    agent_day_cap: number | null;
    agent_day_caps: Record<string, number>;
    prices: { model: string; input?: number; output?: number }[];
  };
  features: { retargeting: boolean };
  chat: { target: string; pinned: string[]; transcripts: boolean; first_run: boolean };
  agents: Record<string, AgentSettings>;
  teams: Record<string, { description: string; mounts: string[] }>;
  grants: { everyone: string[]; roles: Record<string, string[]> };
  topics: { agents: string[] };
  export: Record<generated.Format, boolean>;
  tasks: Record<string, unknown>;
};

export type AgentSettings = {
  role: string[];
  persona: string;
  model: string | null;
  team: string | null;
  mounts: string[];
};

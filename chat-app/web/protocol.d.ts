// The payloads that the page reads and sends. `protocol/schema.json` is the full contract.

export type Request = { id?: string; to: string; op: string; payload?: unknown };

export type Frame =
  | { id: string; op: "$reply"; payload: unknown }
  | { id: string; op: "$error"; payload: Failure }
  | { id: string; op: "$ack"; payload: { sessionId: string; turnId: string } }
  | { id: string; op: "$activity"; seq: number; payload: Activity };

export type Failure = { code: string; message: string; nearest?: string[] };

export type Activity =
  | { kind: "thinking" | "token"; text: string }
  | { kind: "notice"; text: string; passing?: boolean }
  | ({ kind: "tool_call" } & ToolCall)
  | ({ kind: "approval" } & Card)
  | ({ kind: "decision" } & CardAnswer)
  | ({ kind: "tool_result" } & ToolResult)
  | { kind: "item"; value: unknown }
  | ({ kind: "usage" } & Usage)
  | ({ kind: "done" } & Ending);

export type ToolCall = {
  callId: string;
  name: string;
  arguments: unknown;
  flaw?: "cut_off" | "not_json";
  mount?: string;
  op?: string;
};

export type ToolResult = { callId: string; output: string; shownBytes?: number; error?: Failure };

export type Decision = "once" | "chat" | "always" | "deny";

export type Card = {
  approvalId: string;
  sessionId: string;
  callId: string;
  mount: string;
  op: string;
  arguments: unknown;
  effect: Effect;
  why: string;
  choices: Decision[];
};

export type CardAnswer = { approvalId: string; decision: Decision; arguments?: unknown };
export type Grant = { grantId: string; agent: string; mount: string; op: string; sessionId?: string };

export type AuditEntry = {
  at: number;
  agent: string;
  mount: string;
  op: string;
  event: string | { answered: Decision } | { failed: string };
};

export type Usage = { inputTokens: number; outputTokens: number; cost?: number; estimated?: boolean };

export type Spent = Record<
  "calls" | "inputTokens" | "outputTokens" | "unpricedCalls" | "estimatedCalls",
  number
> & { cost?: number };
export type UsageRow = Spent & { day: string; agent?: string; model: string };
export type Cap = { agent?: string; limit: number; spent: number };
export type UsageReport = { rows: UsageRow[]; total: Spent; today: string; caps: Cap[] };

export type Offers = {
  builtIn: {
    offered: { model: string; title: string; summary: string; aboutBytes: number; installed: boolean }[];
  };
  ollama?: { baseUrl: string; models: string[] };
  presets: { name: string; title: string; baseUrl: string; needsKey: boolean; model?: string }[];
};

export type Plan = {
  model: string;
  terms: { bytes: number; source: string; folder: string };
  licence?: string;
  haveBytes: number;
};

export type Ending = {
  reason: "complete" | "cancelled" | "length" | "step_limit" | "interrupted" | "error";
  error?: Failure;
};

export type Attachment = { name: string; text: string } | { name: string; mediaType: string; data: string };

export type Session = {
  sessionId: string;
  title: string;
  targetKey: string;
  turns: number;
  updatedAt: number;
  closed: boolean;
  unread: number;
  forkedFrom?: string;
};

export type Message = {
  role: "user" | "assistant";
  text: string;
  turn: number;
  turnId: string;
  requestId?: string;
  attachments?: Attachment[];
  snapshotTree?: unknown;
  model?: string;
  thinking?: string;
  notices?: string[];
  activity?: Activity[];
  usage?: Usage;
  seq?: number;
  done?: Ending;
};

export type Transcript = Session & { model?: string; messages: Message[] };
export type Branch = { turn: number; sessions: string[]; current: number };
export type Hit = { session: Session; turnId?: string; snippet: string };
export type Format = "md" | "json" | "html";

export type Health = { status: string; detail?: string };

export type Counters = {
  calls: number;
  errors: number;
  latencyMicros: number;
  restarts: number;
  queued: number;
  active: number;
};

export type MountEntry = Health & {
  mount: string;
  componentClass: string;
  description: string;
  counters: Counters;
};

export type MountNode = { mount: string; entry?: MountEntry; hasChildren: boolean };
export type RecentFrame = { at: number; op: string; user: string; micros: number; error?: string };
export type SnapshotTree = { state?: unknown; abridged?: boolean; unavailable?: string };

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

export type Effect = "read" | "write" | "dangerous";

export type OpDescription = {
  name: string;
  description: string;
  effect: Effect;
  inputSchema: Schema | boolean;
  itemSchema?: Schema | boolean;
};

export type Introspection = {
  mount: string;
  componentClass: string;
  description: string;
  ops: OpDescription[];
};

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
  chat: { target: string; pinned: string[]; transcripts: boolean };
  export: Record<Format, boolean>;
};

export type Setting = { key: string; value: unknown; source: string; variable?: string };

// Each mount's ops, with their replies.

export type BuiltinOps = {
  $ping: Health;
  $introspect: Introspection;
  $snapshot: { snapshotTree: SnapshotTree };
  $cancel: { cancelled: boolean };
};

export type ApprovalsOps = {
  answer: CardAnswer;
  waiting: { cards: Card[] };
  grants: { grants: Grant[] };
  revoke: Grant;
  audit: { entries: AuditEntry[]; next?: number };
};

export type ConfigOps = {
  get: Settings;
  list: { file?: string; settings: Setting[]; problem?: Failure };
  set: { keys: string[] };
};

export type InferenceOps = {
  "model.get": { model: string };
  "offers.list": Offers;
  "provider.connect": { model: string; warning?: string };
  "provider.disconnect": null;
  "usage.get": UsageReport;
  "models.list": { models: string[]; errors: Failure[] };
  "status.get": { ok: boolean; error?: Failure };
};

export type MountsOps = {
  list: { mounts: MountEntry[]; next?: string };
  children: { nodes: MountNode[]; next?: string };
  frames: { frames: RecentFrame[] };
};

export type SessionOps = {
  read: Transcript;
  list: { sessions: Session[]; next?: string };
  search: { hits: Hit[]; next?: string };
  branches: { branches: Branch[] };
  unread: { targets: Record<string, number> };
  export: { mediaType: string; content: string };
  delete: { deleted: string };
} & Record<"rename" | "close" | "fork" | "import" | "mark_read", Session>;

// Written by `scripts/generate`. Do not edit.

export type AnyPayload =
  | Request
  | RequestId
  | AnswerFrame
  | AnswerOp
  | Activity
  | Flaw
  | Mount
  | ToolCall
  | SessionId
  | TurnId
  | Effect
  | Decision
  | Card
  | CardAnswer
  | Code
  | ToolResult
  | Summary
  | Dollars
  | Usage
  | Routed
  | RecalledNote
  | NoteId
  | Recalled
  | Reason
  | Ending
  | NewToken
  | Pattern
  | CreatedToken
  | UserId
  | Tokens
  | Token
  | RevokeToken
  | Cancelled
  | Waiting
  | Grants
  | Grant
  | Revoke
  | ReadAudit
  | Audit
  | AuditEntry
  | Audited
  | ApprovalsChange
  | Invitation
  | SignedOut
  | ClusterStatus
  | ForgetNode
  | Get
  | Set
  | Changed
  | Listing
  | Setting
  | Source
  | Readiness
  | ReadinessState
  | IdentityStanding
  | FirstRunStage
  | Identity
  | PersonalityPreset
  | TraitLevel
  | PersonalityPresets
  | Personality
  | Greet
  | Greeted
  | Raise
  | Escalation
  | ListEscalations
  | EscalationPage
  | Acknowledge
  | Post
  | Posted
  | InboxChange
  | CheckModel
  | ModelStatus
  | Models
  | Chosen
  | Offers
  | Catalogue
  | Offer
  | Installed
  | Ollama
  | Preset
  | Connect
  | Key
  | Connected
  | KeyStore
  | Disconnect
  | UsageQuery
  | Facet
  | UsageReport
  | UsageRow
  | Spent
  | Cap
  | Completion
  | ModelRole
  | Message
  | Role
  | Image
  | Reasoning
  | Tool
  | Wanted
  | Plan
  | Terms
  | AddModel
  | RemoveModel
  | RemovedModel
  | Pull
  | Progress
  | CatalogueChange
  | SaveNote
  | NoteSource
  | Note
  | NamedNote
  | GetNotes
  | Notes
  | ListNotes
  | Recall
  | Recollection
  | ProposeNote
  | ProposedNote
  | ExportNotes
  | Format
  | Exported
  | MemoryStatus
  | RecallDepth
  | MemoryChange
  | ListMounts
  | MountPage
  | MountEntry
  | Status
  | Counters
  | Children
  | Level
  | Node
  | Frames
  | RecentFrames
  | RecentFrame
  | MountChange
  | MountChangeKind
  | Projects
  | Project
  | NamedProject
  | InstructedProject
  | SwitchProject
  | ArchiveProject
  | PauseProject
  | BindSession
  | Session
  | ProjectChange
  | Roster
  | RosterMember
  | Team
  | Tasks
  | Task
  | StartRun
  | Run
  | RunState
  | RunStep
  | StepState
  | Gate
  | GatedCall
  | GateOutcome
  | RunLink
  | Controlled
  | RunAction
  | WhichRun
  | ListRuns
  | RunPage
  | ControlRun
  | Gates
  | GateNote
  | DecideGate
  | RunChange
  | Edit
  | ProposePlan
  | ProposedPlan
  | NamedPlan
  | ChangePlan
  | PlanState
  | PlannedChange
  | Plans
  | EditPlan
  | ApprovePlan
  | Read
  | ReadKey
  | Transcript
  | TranscriptMessage
  | Unprompted
  | Attachment
  | ListSessions
  | SessionPage
  | Rename
  | Fork
  | NamedSession
  | Branches
  | Branch
  | Close
  | Deleted
  | Unread
  | Search
  | Hits
  | Hit
  | Import
  | Export
  | SessionChange
  | SessionChangeKind
  | ListTopics
  | Topics
  | Topic
  | MoveMessage
  | Ack
  | SearchPast
  | FoundPast
  | PastSession
  | FetchPast
  | FetchedPast
  | Said
  | Pane
  | PaneView
  | Look
  | Typing
  | Pong
  | Introspection
  | OpDescription
  | Schema
  | Snapshot
  | SnapshotTree
  | Select
  | BuiltinOps
  | SystemOps
  | Prompt
  | Resume
  | AgentProfile
  | McpOverview
  | BeginLogin
  | LoginPage
  | FinishLogin
  | MountOffer
  | OfferedOp
  | Failure
  | ThinkingActivity
  | TokenActivity
  | ToolCallActivity
  | ApprovalActivity
  | DecisionActivity
  | ToolResultActivity
  | SealActivity
  | SummaryActivity
  | UsageActivity
  | NoticeActivity
  | RoutedActivity
  | RecalledActivity
  | ItemActivity
  | DoneActivity;
/**
 * A frame's id, picked by its sender and repeated in every answer.
 */
export type RequestId = string | number;
export type AnswerOp = "$reply" | "$error" | "$ack" | "$activity";
/**
 * One step of a streamed answer. Every stream ends with exactly one `done`.
 */
export type Activity =
  | ThinkingActivity
  | TokenActivity
  | ToolCallActivity
  | ApprovalActivity
  | DecisionActivity
  | ToolResultActivity
  | SealActivity
  | SummaryActivity
  | UsageActivity
  | NoticeActivity
  | RoutedActivity
  | RecalledActivity
  | ItemActivity
  | DoneActivity;
/**
 * A whole call. Those of one step come together, before any of them runs.
 */
export type ToolCallActivity = ToolCall & {
  kind: "tool_call";
};
export type Flaw = "not_json" | "cut_off" | "too_deep";
/**
 * An actor's address, such as `shop.orders`.
 */
export type Mount = string;
/**
 * The turn waits on this card.
 */
export type ApprovalActivity = Card & {
  kind: "approval";
};
/**
 * Names a conversation. The runtime assigns it; any other text is simply an unknown session.
 */
export type SessionId = string;
/**
 * Names one prompt and its reply. Clients treat it as an opaque string.
 */
export type TurnId = string;
/**
 * What an op may do to the world.
 */
export type Effect = "read" | "write" | "dangerous";
export type Decision = "once" | "deny" | "chat" | "always";
/**
 * The card is settled, from whichever client.
 */
export type DecisionActivity = CardAnswer & {
  kind: "decision";
};
export type ToolResultActivity = ToolResult & {
  kind: "tool_result";
};
export type Code =
  | "bad_mount"
  | "no_such_mount"
  | "already_mounted"
  | "no_such_op"
  | "bad_payload"
  | "forbidden"
  | "timeout"
  | "cancelled"
  | "panicked"
  | "no_such_session"
  | "no_such_turn"
  | "no_such_project"
  | "ambiguous"
  | "bad_config"
  | "storage"
  | "no_model"
  | "provider_unreachable"
  | "key_refused"
  | "out_of_credit"
  | "rate_limited"
  | "provider_failed"
  | "bad_frame"
  | "too_large"
  | "conflict"
  | "unauthorized"
  | "overloaded"
  | "unavailable"
  | "no_such_card"
  | "no_such_run"
  | "settled"
  | "needs_project"
  | "denied"
  | "wrong_target"
  | "busy"
  | "closed"
  | "cap_reached"
  | "price_unknown"
  | "context_too_long"
  | "failed";
/**
 * From here on, the model is sent this in place of the conversation's start.
 */
export type SummaryActivity = Summary & {
  kind: "summary";
};
/**
 * Of one step of the model. A turn with tools has several.
 */
export type UsageActivity = Usage & {
  kind: "usage";
};
/**
 * US dollars. It counts billionths, so that sums are exact.
 */
export type Dollars = number;
/**
 * The topic that the message went to. It comes before the reply, as the next does.
 */
export type RoutedActivity = Routed & {
  kind: "routed";
};
/**
 * How a message came to be in its session.
 */
export type Routed =
  | {
      choice: "new";
    }
  | {
      choice: "matched";
      title: string;
    }
  | {
      choice: "chosen";
      title: string;
    }
  | {
      choice: "moved";
    };
/**
 * The notes that the message recalled.
 */
export type RecalledActivity = Recalled & {
  kind: "recalled";
};
export type NoteId = string;
export type DoneActivity = Ending & {
  kind: "done";
};
export type Reason = "complete" | "cancelled" | "step_limit" | "error" | "length" | "interrupted";
/**
 * Names mounts, and optionally ops after a colon: `shop.orders`, `shop.*`, `mcp.notes:read_*`. A `*` stands for any
 * text, dots included.
 */
export type Pattern = string;
export type UserId = string;
export type Audited =
  | ("allowed_by_policy" | "allowed_by_grant" | "refused_by_policy" | "asked" | "succeeded" | "revoked")
  | "allowed_as_read"
  | {
      answered: Decision;
    }
  | "declined"
  | {
      failed: Code;
    };
/**
 * Sent only to the user whose cards or grants have changed.
 */
export type ApprovalsChange =
  | {
      change: "cards";
    }
  | {
      change: "grants";
    };
/**
 * Where a value came from. Each overrides those before it.
 */
export type Source = "default" | "file" | "environment" | "detected" | "host";
export type ReadinessState = "ready" | "draining" | "store_failing";
/**
 * How far a user has come with the first run.
 */
export type FirstRunStage = "new" | "skipped" | "greeted" | "introduced";
export type PersonalityPreset = "balanced" | "friendly" | "direct" | "mentor" | "professional";
export type TraitLevel = "low" | "medium" | "high";
export type Key = string;
export type KeyStore = "keychain" | "file" | "memory";
export type Facet = "day" | "agent" | "model" | "session";
/**
 * What a model is asked for.
 */
export type ModelRole = "chat" | "system" | "task";
export type Role = "system" | "user" | "assistant" | "tool";
export type CatalogueChange =
  | {
      change: "installed";
      model: string;
    }
  | {
      change: "removed";
      model: string;
    };
/**
 * Where a note came from.
 */
export type NoteSource =
  | {
      kind: "user";
    }
  | {
      kind: "turn";
      turnId: TurnId;
    }
  | {
      kind: "mount";
      mount: Mount;
      label: string;
    };
export type Format = "md" | "json" | "html";
/**
 * Sent only to the notes' user.
 */
export type MemoryChange =
  | {
      change: "notes";
    }
  | {
      change: "depth";
    };
export type Status = "starting" | "ok" | "restarting" | "stopping" | "stuck" | "failed";
export type MountChangeKind = "mounted" | "unmounted" | "restarted" | "failed" | "changed";
export type RunState =
  "running" | "paused" | "failed" | "stopped" | "complete" | "waiting" | "held" | "unknown";
export type StepState = "pending" | "done" | "skipped" | "current";
export type GateOutcome = "approved" | "rejected" | "withdrawn";
export type RunAction = "pause" | "resume" | "stop" | "retry" | "skip";
export type PlanState = "waiting" | "applied" | "rejected";
export type ReadKey = "transcript";
/**
 * Why an agent has spoken, when no prompt asked it to.
 */
export type Unprompted = "greeting" | "background";
export type Attachment =
  | {
      name: string;
      text: string;
    }
  | {
      name: string;
      mediaType: string;
      /**
       * In base64.
       */
      data: string;
    };
export type SessionChangeKind =
  | "prompted"
  | "answered"
  | "renamed"
  | "forked"
  | "imported"
  | "closed"
  | "bound"
  | "read"
  | "deleted"
  | "moved";
export type Schema =
  | {
      [k: string]: unknown;
    }
  | boolean;

/**
 * A frame from a client. The link that it arrives on says who sent it.
 */
export interface Request {
  id: RequestId;
  /**
   * The mount, as typed.
   */
  to: string;
  op: string;
  payload?: unknown;
  /**
   * How long to wait for the `$reply` or `$ack`, in place of the op's own deadline.
   */
  deadlineMs?: number;
}
/**
 * A frame to a client.
 */
export interface AnswerFrame {
  /**
   * The id of the request; null when it could not be read.
   */
  id?: RequestId | null;
  op: AnswerOp;
  seq?: number;
  payload: unknown;
}
/**
 * A piece of the model's reasoning.
 */
export interface ThinkingActivity {
  kind: "thinking";
  text: string;
}
/**
 * A piece of the answer.
 */
export interface TokenActivity {
  kind: "token";
  text: string;
}
/**
 * A call that a model has asked for.
 */
export interface ToolCall {
  /**
   * In a turn it is unique within the session. From `complete` it is the provider's own, and may be empty.
   */
  callId: string;
  /**
   * The name that the model used.
   */
  name: string;
  /**
   * As the model wrote them: JSON, or else its text as a string, with a `flaw`.
   */
  arguments: unknown;
  /**
   * A call with a flaw is never run.
   */
  flaw?: Flaw;
  /**
   * What a turn found the name to stand for. It is absent for an unknown tool.
   */
  mount?: Mount;
  op?: string;
  /**
   * The provider itself has named the mount and the op, as for an agent program's request for permission.
   */
  byProvider?: boolean;
}
/**
 * A call that waits for a person. It shows what will really run, whatever the model has said.
 */
export interface Card {
  approvalId: string;
  sessionId: SessionId;
  turnId: TurnId;
  callId: string;
  mount: Mount;
  /**
   * Who is behind the mount, if it lives in another process. The card holds for them alone.
   */
  owner?: string;
  op: string;
  arguments: unknown;
  effect: Effect;
  /**
   * Why it asks, as a sentence.
   */
  why: string;
  /**
   * The decisions that it takes. One that asks every time has only `once` and `deny`.
   */
  choices: Decision[];
}
/**
 * Settles a card. A card that is not waiting, or is another user's, is `no_such_card`.
 */
export interface CardAnswer {
  approvalId: string;
  decision: Decision;
  /**
   * The arguments to run with, in place of the card's.
   */
  arguments?: unknown;
}
/**
 * What came of a call. Each call has exactly one.
 */
export interface ToolResult {
  callId: string;
  /**
   * The op's reply, redacted: a string as it is, and anything else as JSON.
   */
  output?: string;
  /**
   * The model was shown only this many bytes of `output`.
   */
  shownBytes?: number;
  error?: Failure;
}
/**
 * Why a request failed.
 */
export interface Failure {
  code: Code;
  /**
   * What failed, why, and what to do next.
   */
  message: string;
  /**
   * The same request can be sent again without harm, and may then succeed.
   */
  retryable: boolean;
  /**
   * For a mount that is unknown or malformed, the known ones that are most like it.
   */
  nearest?: Mount[];
}
/**
 * Signatures and the like, which the model must be sent back with this step. It means nothing to a client.
 */
export interface SealActivity {
  kind: "seal";
  value: unknown;
}
export interface Summary {
  text: string;
  /**
   * It stands for this many of the session's first turns.
   */
  turns: number;
  /**
   * And for this many tool steps of the turn that it is in.
   */
  steps?: number;
}
export interface Usage {
  inputTokens: number;
  outputTokens: number;
  /**
   * The part of the input that the provider had cached.
   */
  cachedTokens: number;
  /**
   * The part of the output that was thinking.
   */
  thinkingTokens: number;
  /**
   * The part of the input that the provider wrote to its cache.
   */
  cacheWriteTokens?: number;
  /**
   * It is absent if the price is unknown.
   */
  cost?: Dollars;
  /**
   * The provider reported no usage, so the tokens are worked out from the length of the text.
   */
  estimated?: boolean;
}
/**
 * Something that the person should know, which is no part of the answer.
 */
export interface NoticeActivity {
  kind: "notice";
  text: string;
  /**
   * It says what the turn is waiting for, and holds only until the next activity. A transcript leaves it out.
   */
  passing?: boolean;
}
/**
 * What a message recalled. It holds no text, so a note that is deleted leaves none in a session.
 */
export interface Recalled {
  notes: RecalledNote[];
  /**
   * Why memory could not be read.
   */
  unavailable?: string;
}
export interface RecalledNote {
  noteId: NoteId;
  /**
   * The model was shown it.
   */
  seen: boolean;
}
/**
 * One value of an op's own stream, or one event of a subscription.
 */
export interface ItemActivity {
  kind: "item";
  value: unknown;
}
export interface Ending {
  reason: Reason;
  error?: Failure;
}
/**
 * The limits of a caller who is not the owner.
 */
export interface NewToken {
  /**
   * Tokens of one user share its sessions, cards and memory.
   */
  user: string;
  /**
   * What it may see, call and chat with.
   */
  mounts: Pattern[];
  /**
   * The highest effect of an op that it may call.
   */
  effect: Effect;
  /**
   * Where it may mount actors of its own.
   */
  mayMount?: Pattern[];
}
/**
 * The limits of a caller who is not the owner.
 */
export interface CreatedToken {
  /**
   * It is shown this once.
   */
  token: string;
  tokenId: string;
  user: UserId;
  /**
   * What it may see, call and chat with.
   */
  mounts: Pattern[];
  /**
   * The highest effect of an op that it may call.
   */
  effect: Effect;
  /**
   * Where it may mount actors of its own.
   */
  mayMount?: Pattern[];
  createdAt: number;
}
export interface Tokens {
  tokens: Token[];
}
/**
 * The limits of a caller who is not the owner.
 */
export interface Token {
  tokenId: string;
  user: UserId;
  /**
   * What it may see, call and chat with.
   */
  mounts: Pattern[];
  /**
   * The highest effect of an op that it may call.
   */
  effect: Effect;
  /**
   * Where it may mount actors of its own.
   */
  mayMount?: Pattern[];
  createdAt: number;
}
export interface RevokeToken {
  tokenId: string;
}
export interface Cancelled {
  /**
   * False when it had already ended.
   */
  cancelled: boolean;
}
export interface Waiting {
  /**
   * The caller's, the oldest first.
   */
  cards: Card[];
}
export interface Grants {
  /**
   * The caller's, the oldest first.
   */
  grants: Grant[];
}
/**
 * A standing permission.
 */
export interface Grant {
  grantId: string;
  user: UserId;
  agent: Mount;
  mount: Mount;
  op: string;
  /**
   * Who was behind the mount, if it lived in another process. The grant lapses when that changes.
   */
  owner?: string;
  /**
   * It holds in this session only. Without it, always.
   */
  sessionId?: SessionId;
  at: number;
}
export interface Revoke {
  grantId: string;
}
export interface ReadAudit {
  /**
   * The `next` of the page before.
   */
  cursor?: number | null;
  /**
   * At most 1,000; by default 50.
   */
  limit?: number | null;
}
export interface Audit {
  /**
   * The caller's, the newest first.
   */
  entries: AuditEntry[];
  next?: number;
}
/**
 * It holds no arguments and no output. Those are in the session, and are erased with it.
 */
export interface AuditEntry {
  at: number;
  user: UserId;
  agent: Mount;
  mount: Mount;
  op: string;
  event: Audited;
  turnId?: TurnId;
  callId?: string;
  /**
   * The SHA-256 of the arguments' JSON, in hex.
   */
  argumentsSha256?: string;
}
export interface Invitation {
  /**
   * Opening `/?code=CODE` signs a browser in. It works once, within fifteen minutes.
   */
  code: string;
}
export interface SignedOut {
  browsers: number;
}
export interface ClusterStatus {
  /**
   * This node.
   */
  node: string;
  /**
   * Why NATS is out of reach.
   */
  problem?: string;
  /**
   * The other nodes that it has a link to.
   */
  up: string[];
  /**
   * Nodes that it has known to hold sessions, and has no link to.
   */
  down: string[];
}
export interface ForgetNode {
  node: string;
}
export interface Get {
  /**
   * A dotted key, such as `providers.work.base_url`. Without it, every setting.
   */
  key?: string | null;
}
export interface Set {
  key: string;
  /**
   * Null removes the key from the file.
   */
  value: unknown;
}
export interface Changed {
  /**
   * The keys whose value in force has changed.
   */
  keys: string[];
}
export interface Listing {
  file?: string;
  settings: Setting[];
  /**
   * What is wrong with the file as it is now. The last good settings stay in force.
   */
  problem?: Failure;
}
export interface Setting {
  key: string;
  value: unknown;
  source: Source;
  /**
   * The environment variable that it came from.
   */
  variable?: string;
}
export interface Readiness {
  state: ReadinessState;
  /**
   * Why the store is failing.
   */
  problem?: string;
}
export interface IdentityStanding {
  stage: FirstRunStage;
  identity?: Identity;
}
/**
 * Any of its texts may be blank.
 */
export interface Identity {
  agentName?: string;
  preset?: PersonalityPreset;
  /**
   * The traits that differ from the preset's.
   */
  overrides?: {
    detail?: TraitLevel;
    formality?: TraitLevel;
    humour?: TraitLevel;
    warmth?: TraitLevel;
  };
  userName?: string;
  /**
   * What the user knows, in their own words.
   */
  expertise?: string;
}
export interface PersonalityPresets {
  presets: Personality[];
}
export interface Personality {
  preset: PersonalityPreset;
  summary: string;
  traits: {
    detail?: TraitLevel;
    formality?: TraitLevel;
    humour?: TraitLevel;
    warmth?: TraitLevel;
  };
}
export interface Greet {
  /**
   * The project of the chat that has been opened.
   */
  project?: string | null;
  /**
   * `provider/model`; by default, `default_model`.
   */
  model?: string | null;
}
export interface Greeted {
  /**
   * The session that the greeting opens. Absent if none was due.
   */
  sessionId?: SessionId | null;
}
export interface Raise {
  /**
   * One line.
   */
  title: string;
  /**
   * The evidence. It is redacted, and cut to 4 KiB.
   */
  detail?: string;
  project?: string;
  /**
   * The mount that it is about.
   */
  source?: Mount;
  runId?: string;
  step?: string;
  /**
   * An earlier escalation with this key is opened again, in place of a new one.
   */
  key?: string;
}
export interface Escalation {
  /**
   * Its mount is `system.inbox.ID`.
   */
  escalationId: string;
  /**
   * One line.
   */
  title: string;
  /**
   * The evidence. It is redacted, and cut to 4 KiB.
   */
  detail?: string;
  project?: string;
  /**
   * The mount that it is about.
   */
  source?: Mount;
  runId?: string;
  step?: string;
  /**
   * An earlier escalation with this key is opened again, in place of a new one.
   */
  key?: string;
  at: number;
  acknowledgedAt?: number;
}
export interface ListEscalations {
  /**
   * Only this project's. Empty text stands for those that have none.
   */
  project?: string | null;
  /**
   * The `next` of the page before.
   */
  cursor?: number | null;
  /**
   * At most 1,000; by default 50.
   */
  limit?: number | null;
}
export interface EscalationPage {
  /**
   * The open ones first, and then the newest.
   */
  escalations: Escalation[];
  /**
   * How many are not acknowledged, on all pages.
   */
  open: number;
  next?: number;
}
export interface Acknowledge {
  /**
   * The id, or its last 8 characters.
   */
  escalationId: string;
}
/**
 * What an outside channel says to an agent.
 */
export interface Post {
  agent: Mount;
  /**
   * Where it was said, and by whom.
   */
  from: string;
  text: string;
  urgent?: boolean;
  project?: string;
}
export interface Posted {
  forwarded: boolean;
}
/**
 * Sent only to the escalation's user.
 */
export interface InboxChange {
  escalationId: string;
}
export interface CheckModel {
  /**
   * `provider/model`; without it, the `default_model` setting.
   */
  model?: string | null;
}
export interface ModelStatus {
  /**
   * The provider answered just now, and has the model.
   */
  ok: boolean;
  model?: string;
  error?: Failure;
}
export interface Models {
  /**
   * Each as `provider/model`.
   */
  models: string[];
  /**
   * One for each provider that could not be asked.
   */
  errors: Failure[];
}
export interface Chosen {
  /**
   * `provider/model`.
   */
  model: string;
  /**
   * How the model was chosen, when no setting named it.
   */
  note?: string;
  /**
   * The host that the messages go to, unless they stay on this machine.
   */
  host?: string;
  /**
   * How much it takes at once, if a setting or a refusal has said so.
   */
  contextTokens?: number;
}
export interface Offers {
  /**
   * It is empty where models cannot be run in this process.
   */
  builtIn: Catalogue;
  /**
   * An Ollama that is running, where `OLLAMA_HOST` says or at its usual address.
   */
  ollama?: Ollama;
  presets: Preset[];
}
/**
 * It is read from disk, and asks no server.
 */
export interface Catalogue {
  /**
   * The models that mountbus suggests, the recommended one first.
   */
  offered: Offer[];
  installed: Installed[];
}
export interface Offer {
  model: string;
  title: string;
  /**
   * What it is good for, and the memory that it needs.
   */
  summary: string;
  /**
   * The plan has the exact size.
   */
  aboutBytes: number;
  licence: string;
  installed: boolean;
}
export interface Installed {
  model: string;
  bytes: number;
  licence?: string;
  /**
   * The address that it was pulled from. A model that was added has none.
   */
  source?: string;
  /**
   * Its GGUF file, or its folder of safetensors.
   */
  path: string;
}
/**
 * Connect it as the provider `ollama`, with this address and one of these models.
 */
export interface Ollama {
  baseUrl: string;
  models: string[];
}
export interface Preset {
  /**
   * The `provider` to connect.
   */
  name: string;
  title: string;
  /**
   * Where the key and the messages would go.
   */
  baseUrl: string;
  needsKey: boolean;
  /**
   * Where a key is made.
   */
  keyPage?: string;
  /**
   * The model to start with.
   */
  model?: string;
}
/**
 * Tries a provider with one short request. Only if that works are its settings and its key stored.
 */
export interface Connect {
  /**
   * A preset's name, a provider that is there already, or a new name.
   */
  provider: string;
  /**
   * Without it, the provider's own, or its preset's.
   */
  baseUrl?: string | null;
  /**
   * The wire format, as in the setting `providers.NAME.kind`.
   */
  kind?: string | null;
  key?: Key | null;
  /**
   * Without the provider's name. Without it, the default model if that is the provider's, else the preset's, else
   * the first that the provider lists.
   */
  model?: string | null;
  /**
   * Leaves `default_model` as it is, if there is one.
   */
  keepDefault?: boolean;
}
export interface Connected {
  /**
   * `provider/model`.
   */
  model: string;
  keyStore?: KeyStore;
  /**
   * Show it: it says why the key is not in the keychain.
   */
  warning?: string;
}
/**
 * Removes a provider from the settings file, with its stored key, and `default_model` if that is one of its models.
 */
export interface Disconnect {
  provider: string;
}
/**
 * The caller's own calls.
 */
export interface UsageQuery {
  /**
   * How many days to look back, with today. Without it, all of them.
   */
  days?: number | null;
  sessionId?: SessionId | null;
  /**
   * What tells the rows apart. Without it, there is only the total.
   */
  by?: Facet[];
}
export interface UsageReport {
  /**
   * In the order of their keys.
   */
  rows: UsageRow[];
  total: Spent;
  /**
   * As `2027-01-31`. Days are those of the server's time zone.
   */
  today: string;
  caps: Cap[];
}
/**
 * It has the facets that were asked for, where the calls had them.
 */
export interface UsageRow {
  day?: string;
  agent?: Mount;
  model?: string;
  sessionId?: SessionId;
  calls: number;
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  /**
   * Of the calls whose price is known. It is absent if there are none.
   */
  cost?: Dollars;
  /**
   * Calls whose price is unknown, and so is not in `cost`.
   */
  unpricedCalls: number;
  /**
   * Calls for which the provider reported no usage, so that their tokens are estimates.
   */
  estimatedCalls: number;
}
export interface Spent {
  calls: number;
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  /**
   * Of the calls whose price is known. It is absent if there are none.
   */
  cost?: Dollars;
  /**
   * Calls whose price is unknown, and so is not in `cost`.
   */
  unpricedCalls: number;
  /**
   * Calls for which the provider reported no usage, so that their tokens are estimates.
   */
  estimatedCalls: number;
}
/**
 * A limit on one day's cost, for all users together.
 */
export interface Cap {
  /**
   * Without it, all calls count.
   */
  agent?: Mount;
  /**
   * The key of the setting that it comes from.
   */
  setting: string;
  limit: Dollars;
  /**
   * Today.
   */
  spent: Dollars;
}
export interface Completion {
  /**
   * `provider/model`; without it, the one that the settings give the role.
   */
  model?: string | null;
  role?: ModelRole;
  messages: Message[];
  tools?: Tool[];
  /**
   * The model must answer in words. The tools are still declared, as some providers demand once any was called.
   */
  noMoreCalls?: boolean;
  /**
   * The most that the model may write, its thinking included.
   */
  maxOutputTokens?: number;
  /**
   * The session that it is for.
   */
  sessionId?: SessionId;
}
export interface Message {
  role: Role;
  /**
   * It may be blank only beside `toolCalls`.
   */
  text: string;
  images?: Image[];
  /**
   * The assistant's. One `tool` message follows for each, in the same order.
   */
  toolCalls?: ToolCall[];
  /**
   * The assistant's.
   */
  reasoning?: Reasoning;
  /**
   * The call that a `tool` message answers.
   */
  answers?: ToolCall;
}
/**
 * A PNG, JPEG, GIF or WebP image.
 */
export interface Image {
  mediaType: string;
  /**
   * In base64.
   */
  data: string;
}
/**
 * What lay behind one step of a model. It is sent back only to the model that made it.
 */
export interface Reasoning {
  /**
   * `provider/model`.
   */
  model: string;
  text: string;
  /**
   * The value of the step's `seal` activity.
   */
  seal?: unknown;
}
/**
 * A tool, as a model is offered it.
 */
export interface Tool {
  /**
   * Within `[A-Za-z0-9_-]{1,64}`.
   */
  name: string;
  description: string;
  /**
   * The JSON Schema of an object.
   */
  parameters: unknown;
}
export interface Wanted {
  /**
   * Without it, the recommended one.
   */
  model?: string | null;
}
/**
 * What a pull would do. Making it asks the hub for a list of files, and downloads none of them.
 */
export interface Plan {
  model: string;
  terms: Terms;
  licence?: string;
  files: string[];
  /**
   * The part of the size that is on disk already, from an earlier pull.
   */
  haveBytes: number;
}
/**
 * What a person must be shown, and agree to, before a download.
 */
export interface Terms {
  bytes: number;
  source: string;
  folder: string;
}
/**
 * Names a model that is on the server's disk already. Its files stay where they are. It becomes the
 * `default_model` if there was none.
 */
export interface AddModel {
  /**
   * The absolute path of a GGUF file, or of a folder with one, or with safetensors.
   */
  path: string;
  /**
   * Without it, the name of the file or folder.
   */
  name?: string | null;
}
/**
 * Deletes a pulled model, or what an unfinished pull has left. An added model is only forgotten.
 */
export interface RemoveModel {
  model: string;
}
export interface RemovedModel {
  model: string;
  freedBytes: number;
}
/**
 * Downloads a model. `$cancel`, or closing the link, stops it, and the next pull goes on from there. Once `done`
 * says `complete` it is installed, and is the `default_model` if there was none.
 */
export interface Pull {
  model: string;
  /**
   * The plan's `terms`. Without them, or if they no longer hold, the pull is `denied`.
   */
  consent?: Terms | null;
}
/**
 * At most ten come in a second.
 */
export interface Progress {
  file: string;
  /**
   * Of all the files together.
   */
  doneBytes: number;
  totalBytes: number;
}
export interface SaveNote {
  text: string;
  /**
   * If the caller has a note with this id, only its text changes. Otherwise the new note gets it.
   */
  noteId?: NoteId | null;
  source?: NoteSource;
  /**
   * A note from a turn is always in the project of that turn's session.
   */
  project?: string | null;
}
export interface Note {
  noteId: NoteId;
  text: string;
  project?: string;
  source: NoteSource;
  createdAt: number;
  updatedAt: number;
}
export interface NamedNote {
  noteId: NoteId;
}
/**
 * Those that have been deleted are left out of the reply.
 */
export interface GetNotes {
  noteIds: NoteId[];
}
export interface Notes {
  /**
   * In a list, the newest first.
   */
  notes: Note[];
  next?: string;
}
export interface ListNotes {
  project?: string | null;
  /**
   * The `next` of the page before.
   */
  cursor?: string | null;
  /**
   * At most 1,000; by default 50.
   */
  limit?: number | null;
}
export interface Recall {
  /**
   * A question or a few words.
   */
  text: string;
  project?: string | null;
  /**
   * The most notes to return. By default, the user's own depth.
   */
  depth?: number | null;
}
export interface Recollection {
  /**
   * The closest first.
   */
  notes: Note[];
  /**
   * False if keywords alone were compared.
   */
  byMeaning: boolean;
}
export interface ProposeNote {
  /**
   * One lasting fact, in a sentence or two that stand on their own.
   */
  text: string;
}
/**
 * To accept it, a person saves the text under this id, with the turn as its source.
 */
export interface ProposedNote {
  noteId: NoteId;
  /**
   * For the model.
   */
  status: string;
}
export interface ExportNotes {
  /**
   * `md` or `json`.
   */
  format: Format;
  project?: string | null;
}
export interface Exported {
  mediaType: string;
  content: string;
}
export interface MemoryStatus {
  depth: number;
  /**
   * The caller's, in all projects.
   */
  notes: number;
  /**
   * Notes are recalled by meaning too.
   */
  byMeaning: boolean;
  /**
   * If they are not: the model to pull from `system.inference.local`, unless this build cannot run it.
   */
  needs?: string;
  /**
   * Why the model that is installed does not work.
   */
  problem?: string;
  /**
   * The caller's notes that the model has yet to read.
   */
  unembedded: number;
}
export interface RecallDepth {
  /**
   * The most notes that a message recalls, up to 50. With 0 it recalls none.
   */
  depth: number;
}
export interface ListMounts {
  /**
   * Only this mount and those beneath it.
   */
  under?: Mount | null;
  /**
   * Only mounts whose address holds this text.
   */
  search?: string | null;
  /**
   * The `next` of the page before.
   */
  cursor?: Mount | null;
  /**
   * At most 1,000; by default 200.
   */
  limit?: number | null;
}
export interface MountPage {
  mounts: MountEntry[];
  next?: Mount;
}
export interface MountEntry {
  mount: Mount;
  componentClass: string;
  description: string;
  status: Status;
  /**
   * Why the status is not `ok`.
   */
  detail?: string;
  counters: Counters;
  /**
   * Who is behind it, if it lives in another process.
   */
  owner?: string;
  /**
   * The nodes of a cluster that export it.
   */
  nodes?: string[];
}
/**
 * Totals since the actor was mounted, and its load now.
 */
export interface Counters {
  /**
   * Calls whose handler has ended, not counting `$snapshot`.
   */
  calls: number;
  /**
   * Calls that failed, timed out or were refused as `overloaded`.
   */
  errors: number;
  /**
   * The time from sending to the handler's end, summed over `calls`.
   */
  latencyMicros: number;
  restarts: number;
  /**
   * Calls that wait in the mailbox.
   */
  queued: number;
  /**
   * Handlers that are running, and streams that are open.
   */
  active: number;
}
export interface Children {
  /**
   * Without it, the top of the tree.
   */
  of?: Mount | null;
  /**
   * The `next` of the page before.
   */
  cursor?: string | null;
  /**
   * At most 1,000; by default 200.
   */
  limit?: number | null;
}
export interface Level {
  nodes: Node[];
  next?: string;
}
export interface Node {
  mount: Mount;
  /**
   * Absent where no actor is mounted, and the address only leads to others.
   */
  entry?: MountEntry;
  hasChildren: boolean;
}
export interface Frames {
  mount: Mount;
}
export interface RecentFrames {
  /**
   * The newest first.
   */
  frames: RecentFrame[];
}
/**
 * A call that was answered. Payloads are not kept.
 */
export interface RecentFrame {
  /**
   * When it was sent, in milliseconds since 1970.
   */
  at: number;
  op: string;
  /**
   * Shown only to its own user.
   */
  id?: RequestId;
  user: UserId;
  micros: number;
  error?: Code;
}
export interface MountChange {
  mount: Mount;
  change: MountChangeKind;
}
export interface Projects {
  /**
   * In the order of their names.
   */
  projects: Project[];
  /**
   * The one that the user has switched to, in which their clients start new chats.
   */
  current?: string | null;
}
export interface Project {
  /**
   * As it was first typed. It matches in any letter case.
   */
  name: string;
  /**
   * Part of the system prompt of each of its sessions.
   */
  instructions: string;
  /**
   * Its sessions can be read, and take no prompt.
   */
  archived: boolean;
  /**
   * Its runs are held. Its chats go on.
   */
  paused: boolean;
  createdAt: number;
}
export interface NamedProject {
  name: string;
}
export interface InstructedProject {
  name: string;
  instructions?: string;
}
export interface SwitchProject {
  /**
   * Without it, new chats are scratch threads.
   */
  name?: string | null;
}
export interface ArchiveProject {
  name: string;
  /**
   * False restores it.
   */
  archived?: boolean;
}
export interface PauseProject {
  name: string;
  /**
   * False resumes it.
   */
  paused?: boolean;
}
export interface BindSession {
  name: string;
  sessionId: SessionId;
}
export interface Session {
  sessionId: SessionId;
  title: string;
  targetKey: Mount;
  user: UserId;
  agent: Mount;
  project?: string | null;
  turns: number;
  closed: boolean;
  /**
   * Replies that have ended since it was last marked as read.
   */
  unread: number;
  /**
   * Milliseconds since 1970, like every time here.
   */
  createdAt: number;
  /**
   * When it was last prompted.
   */
  updatedAt: number;
  forkedFrom?: TurnId;
  /**
   * It is in memory only, and in no list.
   */
  ephemeral?: boolean;
  /**
   * In a cluster's lists, the node that owns it.
   */
  node?: string;
}
/**
 * Sent only to the project's user.
 */
export interface ProjectChange {
  /**
   * Absent when only the current project has changed.
   */
  name?: string | null;
}
export interface Roster {
  agents: RosterMember[];
  teams: Team[];
}
export interface RosterMember {
  name: string;
  mount: Mount;
  roles: string[];
  team?: string;
  /**
   * Without it, `default_model` answers.
   */
  model?: string;
  /**
   * All that is granted to it, to its roles, to its team and to everyone.
   */
  mayUse: Pattern[];
}
export interface Team {
  name: string;
  description: string;
  members: string[];
}
export interface Tasks {
  tasks: Task[];
}
export interface Task {
  name: string;
  description: string;
  agent: Mount;
  /**
   * What `start` must be given, and what each means.
   */
  inputs: {
    [k: string]: string;
  };
  steps: string[];
  schedule?: string;
  /**
   * Why it cannot start now.
   */
  problem?: string;
}
export interface StartRun {
  task: string;
  /**
   * A value for each of the task's inputs.
   */
  input?: {
    [k: string]: unknown;
  };
  /**
   * In a chat, leave it out: the run is in the chat's project.
   */
  project?: string;
}
/**
 * One carrying out of a task. It holds nothing of an agent's reasoning.
 */
export interface Run {
  /**
   * Its mount is `system.runs.ID`, and a step's is `system.runs.ID.STEP`.
   */
  runId: string;
  task: string;
  project: string;
  agent: Mount;
  state: RunState;
  /**
   * One line: the step that it is at, or how it ended.
   */
  summary: string;
  startedAt: number;
  endedAt?: number;
  /**
   * The turn of the chat that started it.
   */
  turnId?: TurnId;
  scheduled?: boolean;
  input: {
    [k: string]: unknown;
  };
  steps: RunStep[];
  /**
   * The oldest first. Only the last can be waiting.
   */
  gates: Gate[];
  links: RunLink[];
  /**
   * How many messages it has sent to the user.
   */
  messages: number;
  controls: Controlled[];
  /**
   * The controls that it takes now.
   */
  actions: RunAction[];
}
export interface RunStep {
  name: string;
  state: StepState;
  /**
   * The start of what it gave, or why it failed. It is redacted.
   */
  evidence?: string;
}
/**
 * A decision that a run needs from a person.
 */
export interface Gate {
  /**
   * The run's id, a dot and a number.
   */
  gateId: string;
  runId: string;
  task: string;
  project: string;
  step: string;
  question: string;
  /**
   * What an approval lets run.
   */
  call?: GatedCall;
  note: string;
  askedAt: number;
  /**
   * It is absent while the gate waits.
   */
  outcome?: GateOutcome;
}
export interface GatedCall {
  mount: Mount;
  op: string;
  arguments: unknown;
  effect: Effect;
  /**
   * Whose link serves the mount, if one does. An approval does not pass to another's.
   */
  owner?: string;
}
export interface RunLink {
  title: string;
  /**
   * A web or mail address, or one within the chat page, which starts with `?`.
   */
  url: string;
}
export interface Controlled {
  action: RunAction;
  at: number;
  /**
   * The card on which the user confirmed it, if it was asked for in a chat.
   */
  approvalId?: string;
  /**
   * That card's turn.
   */
  turnId?: TurnId;
}
export interface WhichRun {
  /**
   * The run's id, or its last 8 characters. Leave it out unless the user has made clear which run they mean.
   */
  runId?: string;
  /**
   * The task that it is a run of.
   */
  task?: string;
}
export interface ListRuns {
  project?: string | null;
  /**
   * Only what this chat has started.
   */
  sessionId?: SessionId | null;
  /**
   * The `next` of the page before.
   */
  cursor?: string | null;
  /**
   * At most 1,000; by default 50.
   */
  limit?: number | null;
}
export interface RunPage {
  /**
   * The newest first.
   */
  runs: Run[];
  next?: string;
}
export interface ControlRun {
  /**
   * `retry` and `skip` recover a run whose step has failed, or has an unknown outcome.
   */
  action: RunAction;
  /**
   * The run's id, or its last 8 characters. Leave it out unless the user has made clear which run they mean.
   */
  runId?: string;
  /**
   * The task that it is a run of.
   */
  task?: string;
  /**
   * With `skip`: what later steps take as the skipped one's result.
   */
  output?: unknown;
}
export interface Gates {
  /**
   * Those that wait, the newest run's first.
   */
  gates: Gate[];
  /**
   * How many wait, on all pages.
   */
  waiting: number;
  next?: string;
}
export interface GateNote {
  gateId: string;
  text: string;
}
/**
 * A gate that has been settled already is `settled`.
 */
export interface DecideGate {
  gateId: string;
  approve: boolean;
  /**
   * It is added to the gate's note.
   */
  note?: string;
}
/**
 * Sent only to the run's user.
 */
export interface RunChange {
  runId: string;
  state: RunState;
  sessionId?: SessionId;
}
export interface Edit {
  /**
   * `agents.NAME`, `teams.NAME`, `tasks.NAME` or `grants`, or one setting in it, such as `agents.NAME.persona`.
   */
  key: string;
  /**
   * It replaces all that is at the key. Null removes that.
   */
  value: unknown;
}
export interface ProposePlan {
  /**
   * What the changes are for, in a line.
   */
  title: string;
  changes: Edit[];
}
export interface ProposedPlan {
  planId: string;
  status: string;
}
export interface NamedPlan {
  planId: string;
}
export interface ChangePlan {
  planId: string;
  title: string;
  state: PlanState;
  /**
   * It counts up with each edit.
   */
  revision: number;
  /**
   * The agent that proposed it, if one did.
   */
  agent?: Mount;
  at: number;
  changes: PlannedChange[];
}
/**
 * To one agent, team or task, or to the grants. Null is none.
 */
export interface PlannedChange {
  key: string;
  before: unknown;
  after: unknown;
  /**
   * All of both, as TOML. Each line starts with `+`, `-` or a space, and invisible characters are escaped.
   */
  diff: string;
}
export interface Plans {
  /**
   * The newest first.
   */
  plans: ChangePlan[];
}
export interface EditPlan {
  planId: string;
  /**
   * In place of all its changes.
   */
  changes: Edit[];
}
export interface ApprovePlan {
  planId: string;
  /**
   * The one that was read. If the plan has been edited since, it is not applied.
   */
  revision?: number;
}
export interface Read {
  sessionId: SessionId;
  key?: ReadKey;
  /**
   * Only this many turns, the latest ones.
   */
  limit?: number | null;
  /**
   * Only turns before this one.
   */
  before?: TurnId | null;
}
export interface Transcript {
  sessionId: SessionId;
  title: string;
  targetKey: Mount;
  user: UserId;
  agent: Mount;
  project?: string | null;
  turns: number;
  closed: boolean;
  /**
   * Replies that have ended since it was last marked as read.
   */
  unread: number;
  /**
   * Milliseconds since 1970, like every time here.
   */
  createdAt: number;
  /**
   * When it was last prompted.
   */
  updatedAt: number;
  forkedFrom?: TurnId;
  /**
   * It is in memory only, and in no list.
   */
  ephemeral?: boolean;
  /**
   * In a cluster's lists, the node that owns it.
   */
  node?: string;
  /**
   * The model that the user named, and that the session keeps.
   */
  model?: string;
  /**
   * Each turn is a user's message and then the assistant's, or else one message that is `unprompted`.
   */
  messages: TranscriptMessage[];
}
export interface TranscriptMessage {
  role: Role;
  unprompted?: Unprompted;
  text: string;
  attachments?: Attachment[];
  turnId: TurnId;
  /**
   * The turn's place in the session, from 1.
   */
  turn: number;
  at: number;
  /**
   * The id of the `$prompt` frame.
   */
  requestId?: RequestId;
  /**
   * What the model was shown with this prompt.
   */
  snapshotTree?: unknown;
  model?: string;
  thinking?: string;
  notices?: string[];
  usage?: Usage;
  routed?: Routed;
  recalled?: Recalled;
  /**
   * Only if the reply called tools, was signed or holds a summary: all of that in order, to fold as if live.
   */
  activity?: Activity[];
  /**
   * The last activity that this reply holds: `$resume` after it.
   */
  seq?: number;
  /**
   * How the reply ended. A reply without it is still streaming.
   */
  done?: Ending;
}
export interface ListSessions {
  /**
   * Only sessions aimed at this mount.
   */
  targetKey?: Mount | null;
  /**
   * Only sessions in this project. Blank stands for the scratch threads, which are in none.
   */
  project?: string | null;
  /**
   * The `next` of the page before.
   */
  cursor?: string | null;
  /**
   * At most 1,000; by default 50.
   */
  limit?: number | null;
}
export interface SessionPage {
  /**
   * The most recently prompted first.
   */
  sessions: Session[];
  next?: string;
  /**
   * Nodes of the cluster whose sessions are left out, because they are down.
   */
  down?: string[];
}
export interface Rename {
  sessionId: SessionId;
  title: string;
}
export interface Fork {
  sessionId: SessionId;
  /**
   * How many turns to keep, from the first. By default, all.
   */
  turns?: number | null;
  /**
   * The new session is kept in memory only, as any fork of an ephemeral one is.
   */
  ephemeral?: boolean;
}
export interface NamedSession {
  sessionId: SessionId;
}
export interface Branches {
  /**
   * One for each turn at which related sessions part ways.
   */
  branches: Branch[];
}
export interface Branch {
  turn: number;
  /**
   * A session for each version of that turn, the oldest first.
   */
  sessions: SessionId[];
  /**
   * Which of them is the session that was asked about.
   */
  current: number;
}
export interface Close {
  sessionId: SessionId;
  /**
   * False opens it again.
   */
  closed?: boolean;
}
export interface Deleted {
  deleted: SessionId;
}
export interface Unread {
  /**
   * Unread replies by target.
   */
  targets: {
    [k: string]: number;
  };
}
export interface Search {
  /**
   * Words that must all be in the title and one turn, in any letter case. Part of a word matches.
   */
  query: string;
  /**
   * Only sessions aimed at this mount.
   */
  targetKey?: Mount | null;
  /**
   * Only sessions in this project. Blank stands for the scratch threads, which are in none.
   */
  project?: string | null;
  /**
   * The `next` of the page before.
   */
  cursor?: string | null;
  /**
   * At most 1,000; by default 50.
   */
  limit?: number | null;
}
export interface Hits {
  /**
   * At most one for each session, the most recently prompted first.
   */
  hits: Hit[];
  /**
   * Other sessions that are close in meaning, the closest first. They come only if all the hits fit one page.
   */
  related?: Hit[];
  /**
   * Some exchanges are yet to be embedded, so `related` may lack them.
   */
  isBehind?: boolean;
  /**
   * There are more sessions to search, whether or not this page is full.
   */
  next?: string;
}
export interface Hit {
  session: Session;
  /**
   * Absent when only the title matched.
   */
  turnId?: TurnId;
  snippet: string;
}
export interface Import {
  /**
   * The text of a JSON export.
   */
  document: string;
  /**
   * The new session is kept in memory only.
   */
  ephemeral?: boolean;
}
export interface Export {
  sessionId: SessionId;
  format: Format;
}
/**
 * Sent only to the session's user.
 */
export interface SessionChange {
  sessionId: SessionId;
  targetKey: Mount;
  change: SessionChangeKind;
}
export interface ListTopics {
  agent: Mount;
  /**
   * By default the caller's.
   */
  project?: string | null;
}
export interface Topics {
  /**
   * The latest ones, the most recent first.
   */
  topics: Topic[];
}
/**
 * A topic's status report.
 */
export interface Topic {
  sessionId: SessionId;
  title: string;
  /**
   * Of its turns.
   */
  count: number;
  updatedAt: number;
  /**
   * The start of its latest message, and of the answer.
   */
  asked: string;
  answered: string;
}
/**
 * Asks a message again in the topic where it belongs. Where it was, it stays readable, but no model is sent it again.
 */
export interface MoveMessage {
  turnId: TurnId;
  /**
   * Without it, the message starts a topic.
   */
  to?: SessionId | null;
}
/**
 * The prompt is on disk.
 */
export interface Ack {
  sessionId: SessionId;
  turnId: TurnId;
}
export interface SearchPast {
  /**
   * A few words, or what the conversation was about.
   */
  query: string;
}
export interface FoundPast {
  sessions: PastSession[];
}
export interface PastSession {
  sessionId: SessionId;
  title: string;
  /**
   * The turn that was found.
   */
  turn?: number | null;
  snippet: string;
}
export interface FetchPast {
  sessionId: SessionId;
  /**
   * Ten turns are returned, up to this one. By default, the last ten.
   */
  lastTurn?: number | null;
}
export interface FetchedPast {
  title: string;
  turns: number;
  messages: Said[];
}
export interface Said {
  turn: number;
  role: Role;
  text: string;
}
export interface Pane {
  /**
   * The path of the tmux server's socket: `$TMUX`, up to its first comma.
   */
  socket: string;
  /**
   * Such as `%3`.
   */
  id: string;
}
/**
 * A pane as it is now, redacted.
 */
export interface PaneView {
  /**
   * What the ops call it: its id, `@` and a tag.
   */
  pane: string;
  /**
   * The program in the foreground.
   */
  program: string;
  /**
   * It is absent while the pane is logged in to another machine.
   */
  folder?: string;
  remoteHost?: string;
  /**
   * The last 200 lines above the screen, or as many as fit in a snapshot.
   */
  scrollback: string;
  screen: string;
}
export interface Look {
  /**
   * The whole `pane` of the snapshot.
   */
  pane: string;
}
export interface Typing {
  /**
   * The whole `pane` of the snapshot.
   */
  pane: string;
  /**
   * The `program` that is to get the text. Nothing is typed if another is in the foreground.
   */
  program: string;
  /**
   * The `remoteHost` that is to get it, if the pane has one.
   */
  remoteHost?: string | null;
  /**
   * What to type, such as a command.
   */
  text: string;
  /**
   * Whether to press Enter after it.
   */
  enter: boolean;
}
export interface Pong {
  status: Status;
  /**
   * Why the status is not `ok`.
   */
  detail?: string;
}
export interface Introspection {
  mount: Mount;
  componentClass: string;
  description: string;
  /**
   * Its ops send their arguments out of the process that it is mounted in.
   */
  external?: boolean;
  ops: OpDescription[];
}
export interface OpDescription {
  name: string;
  description: string;
  effect: Effect;
  /**
   * No agent may call it, and it is never offered as a tool.
   */
  peopleOnly?: boolean;
  inputSchema: Schema;
  /**
   * The schema of the `$reply`, or of a stream's `$ack`.
   */
  outputSchema: Schema;
  /**
   * Present when the op answers with a stream.
   */
  itemSchema?: Schema;
}
export interface Snapshot {
  snapshotTree: SnapshotTree;
}
/**
 * A mount as it is now: the state that its author chose to show, and its children's.
 */
export interface SnapshotTree {
  mount: Mount;
  componentClass: string;
  description: string;
  state?: unknown;
  /**
   * Long lists and strings in `state` were cut to fit.
   */
  abridged?: boolean;
  /**
   * Why there is no `state`. The counters stand in for it.
   */
  unavailable?: string;
  counters?: Counters;
  children?: SnapshotTree[];
  /**
   * It has children that did not fit.
   */
  moreChildren?: boolean;
}
/**
 * Picks one of the caller's own turns or calls: by `turnId`, by `requestId`, or a session's latest turn.
 */
export interface Select {
  turnId?: TurnId;
  requestId?: RequestId;
  sessionId?: SessionId;
}
export interface BuiltinOps {
  $ping: {
    input: null;
    output: Pong;
  };
  $introspect: {
    input: null;
    output: Introspection;
  };
  $snapshot: {
    input: null;
    output: Snapshot;
  };
  $cancel: {
    input: Select;
    output: Cancelled;
  };
}
export interface SystemOps {
  "system.tokens": {
    create: {
      input: NewToken;
      output: CreatedToken;
    };
    list: {
      input: null;
      output: Tokens;
    };
    revoke: {
      input: RevokeToken;
      output: Token;
    };
  };
  "system.agents": {
    "token.cancel": {
      input: RevokeToken;
      output: Cancelled;
    };
  };
  "system.approvals": {
    answer: {
      input: CardAnswer;
      output: CardAnswer;
    };
    waiting: {
      input: null;
      output: Waiting;
    };
    grants: {
      input: null;
      output: Grants;
    };
    revoke: {
      input: Revoke;
      output: Grant;
    };
    audit: {
      input: ReadAudit;
      output: Audit;
    };
    $subscribe: {
      input: null;
      ack: null;
      item: ApprovalsChange;
    };
  };
  "system.browsers": {
    invite: {
      input: null;
      output: Invitation;
    };
    sign_out: {
      input: null;
      output: SignedOut;
    };
  };
  "system.cluster": {
    status: {
      input: null;
      output: ClusterStatus;
    };
    forget: {
      input: ForgetNode;
      output: ClusterStatus;
    };
  };
  "system.config": {
    get: {
      input: Get;
      output: unknown;
    };
    set: {
      input: Set;
      output: Changed;
    };
    list: {
      input: null;
      output: Listing;
    };
    $subscribe: {
      input: null;
      ack: null;
      item: Changed;
    };
  };
  "system.health": {
    "status.get": {
      input: null;
      output: Readiness;
    };
    "metrics.get": {
      input: null;
      output: string;
    };
  };
  "system.identity": {
    get: {
      input: null;
      output: IdentityStanding;
    };
    presets: {
      input: null;
      output: PersonalityPresets;
    };
    set: {
      input: Identity;
      output: IdentityStanding;
    };
    skip: {
      input: null;
      output: IdentityStanding;
    };
    reset: {
      input: null;
      output: IdentityStanding;
    };
    greet: {
      input: Greet;
      output: Greeted;
    };
    $subscribe: {
      input: null;
      ack: null;
      item: IdentityStanding;
    };
  };
  "system.inbox": {
    raise: {
      input: Raise;
      output: Escalation;
    };
    list: {
      input: ListEscalations;
      output: EscalationPage;
    };
    acknowledge: {
      input: Acknowledge;
      output: Escalation;
    };
    post: {
      input: Post;
      output: Posted;
    };
    $subscribe: {
      input: null;
      ack: null;
      item: InboxChange;
    };
  };
  "system.inference": {
    "status.get": {
      input: CheckModel;
      output: ModelStatus;
    };
    "models.list": {
      input: null;
      output: Models;
    };
    "model.get": {
      input: CheckModel;
      output: Chosen;
    };
    "offers.list": {
      input: null;
      output: Offers;
    };
    "provider.connect": {
      input: Connect;
      output: Connected;
    };
    "provider.disconnect": {
      input: Disconnect;
      output: null;
    };
    "usage.get": {
      input: UsageQuery;
      output: UsageReport;
    };
    complete: {
      input: Completion;
      ack: Chosen;
      item: Activity;
    };
  };
  "system.inference.local": {
    catalogue: {
      input: null;
      output: Catalogue;
    };
    plan: {
      input: Wanted;
      output: Plan;
    };
    add: {
      input: AddModel;
      output: Installed;
    };
    remove: {
      input: RemoveModel;
      output: RemovedModel;
    };
    pull: {
      input: Pull;
      ack: Plan;
      item: Progress;
    };
    $subscribe: {
      input: null;
      ack: null;
      item: CatalogueChange;
    };
  };
  "system.memory": {
    save: {
      input: SaveNote;
      output: Note;
    };
    delete: {
      input: NamedNote;
      output: Note;
    };
    get: {
      input: GetNotes;
      output: Notes;
    };
    list: {
      input: ListNotes;
      output: Notes;
    };
    recall: {
      input: Recall;
      output: Recollection;
    };
    propose: {
      input: ProposeNote;
      output: ProposedNote;
    };
    export: {
      input: ExportNotes;
      output: Exported;
    };
    "status.get": {
      input: null;
      output: MemoryStatus;
    };
    "depth.set": {
      input: RecallDepth;
      output: RecallDepth;
    };
    $subscribe: {
      input: null;
      ack: null;
      item: MemoryChange;
    };
  };
  "system.mounts": {
    list: {
      input: ListMounts;
      output: MountPage;
    };
    children: {
      input: Children;
      output: Level;
    };
    frames: {
      input: Frames;
      output: RecentFrames;
    };
    $subscribe: {
      input: null;
      ack: null;
      item: MountChange;
    };
  };
  "system.projects": {
    list: {
      input: null;
      output: Projects;
    };
    get: {
      input: NamedProject;
      output: Project;
    };
    create: {
      input: InstructedProject;
      output: Project;
    };
    instruct: {
      input: InstructedProject;
      output: Project;
    };
    switch: {
      input: SwitchProject;
      output: Projects;
    };
    archive: {
      input: ArchiveProject;
      output: Project;
    };
    pause: {
      input: PauseProject;
      output: Project;
    };
    bind: {
      input: BindSession;
      output: Session;
    };
    $subscribe: {
      input: null;
      ack: null;
      item: ProjectChange;
    };
  };
  "system.roster": {
    list: {
      input: null;
      output: Roster;
    };
  };
  "system.runs": {
    tasks: {
      input: null;
      output: Tasks;
    };
    start: {
      input: StartRun;
      output: Run;
    };
    progress: {
      input: WhichRun;
      output: Run;
    };
    list: {
      input: ListRuns;
      output: RunPage;
    };
    control: {
      input: ControlRun;
      output: Run;
    };
    gates: {
      input: ListRuns;
      output: Gates;
    };
    note: {
      input: GateNote;
      output: Gate;
    };
    decide: {
      input: DecideGate;
      output: Gate;
    };
    $subscribe: {
      input: null;
      ack: null;
      item: RunChange;
    };
  };
  "system.plans": {
    definitions: {
      input: null;
      output: unknown;
    };
    change: {
      input: Edit;
      output: Changed;
    };
    propose: {
      input: ProposePlan;
      output: ProposedPlan;
    };
    get: {
      input: NamedPlan;
      output: ChangePlan;
    };
    list: {
      input: null;
      output: Plans;
    };
    edit: {
      input: EditPlan;
      output: ChangePlan;
    };
    approve: {
      input: ApprovePlan;
      output: ChangePlan;
    };
    reject: {
      input: NamedPlan;
      output: ChangePlan;
    };
    $subscribe: {
      input: null;
      ack: null;
      item: NamedPlan;
    };
  };
  "system.session_state": {
    read: {
      input: Read;
      output: Transcript;
    };
    list: {
      input: ListSessions;
      output: SessionPage;
    };
    rename: {
      input: Rename;
      output: Session;
    };
    fork: {
      input: Fork;
      output: Session;
    };
    branches: {
      input: NamedSession;
      output: Branches;
    };
    close: {
      input: Close;
      output: Session;
    };
    delete: {
      input: NamedSession;
      output: Deleted;
    };
    mark_read: {
      input: NamedSession;
      output: Session;
    };
    unread: {
      input: null;
      output: Unread;
    };
    search: {
      input: Search;
      output: Hits;
    };
    import: {
      input: Import;
      output: Session;
    };
    export: {
      input: Export;
      output: Exported;
    };
    $subscribe: {
      input: null;
      ack: null;
      item: SessionChange;
    };
  };
  "system.topics": {
    list: {
      input: ListTopics;
      output: Topics;
    };
    move: {
      input: MoveMessage;
      output: Ack;
    };
    search: {
      input: SearchPast;
      output: FoundPast;
    };
    fetch: {
      input: FetchPast;
      output: FetchedPast;
    };
  };
  "system.tools": {
    refresh: {
      input: null;
      output: null;
    };
  };
  "host.terminal": {
    watch: {
      input: Pane;
      output: PaneView;
    };
    read: {
      input: Look;
      output: PaneView;
    };
    type: {
      input: Typing;
      output: PaneView;
    };
  };
}
export interface Prompt {
  text: string;
  attachments?: Attachment[];
  /**
   * The mount to ask about. A session keeps its first; a new one defaults to the setting `chat.target`.
   */
  target?: string;
  /**
   * The session to continue. Without it, a new one starts.
   */
  sessionId?: SessionId;
  /**
   * `provider/model`. The session keeps it until a prompt names another.
   */
  model?: string;
  project?: string;
  /**
   * What to show the model, in place of the target's own snapshot.
   */
  snapshotTree?: unknown;
  /**
   * A new session is kept in memory only. A session that is on disk refuses it.
   */
  ephemeral?: boolean;
  /**
   * With topics on for the agent, whether the message may go to another session than `sessionId`. By default it
   * may if it names none. The `$ack` says where it went.
   */
  route?: boolean;
}
/**
 * Picks one of the caller's own turns or calls: by `turnId`, by `requestId`, or a session's latest turn.
 */
export interface Resume {
  turnId?: TurnId;
  requestId?: RequestId;
  sessionId?: SessionId;
  /**
   * The last `seq` that the client has.
   */
  after?: number;
}
export interface AgentProfile {
  name: string;
  mount: Mount;
  roles: string[];
  team?: string;
  /**
   * Without it, `default_model` answers.
   */
  model?: string;
  /**
   * All that is granted to it, to its roles, to its team and to everyone.
   */
  mayUse: Pattern[];
  persona: string;
}
/**
 * The state in a server's snapshot.
 */
export interface McpOverview {
  connected?: boolean;
  /**
   * Why it is not connected.
   */
  problem?: string;
  /**
   * Its own name and version.
   */
  server?: string;
  protocolVersion?: string;
  instructions?: string;
  tools?: string[];
  /**
   * Their URIs, and URI templates.
   */
  resources?: string[];
  prompts?: string[];
  /**
   * What its process has printed that was no message.
   */
  stderr?: string;
}
export interface BeginLogin {
  /**
   * Where the browser is sent afterwards.
   */
  redirectUri: string;
}
export interface LoginPage {
  url: string;
}
export interface FinishLogin {
  /**
   * The whole address that the browser was sent back to.
   */
  callbackUrl: string;
}
export interface MountOffer {
  componentClass?: string;
  description?: string;
  ops?: OfferedOp[];
  /**
   * What `$ping` answers while the actor is in trouble.
   */
  trouble?: Pong;
}
export interface OfferedOp {
  name: string;
  effect: Effect;
  description?: string;
  /**
   * No agent may call it, and it is never offered as a tool.
   */
  peopleOnly?: boolean;
  /**
   * By default, any object.
   */
  inputSchema?: Schema;
  outputSchema?: Schema;
  /**
   * Present when the op answers with a stream.
   */
  itemSchema?: Schema;
  /**
   * By default 30,000.
   */
  deadlineMs?: number;
}

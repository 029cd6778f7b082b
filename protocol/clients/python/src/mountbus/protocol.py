# Written by `scripts/generate`. Do not edit.

from __future__ import annotations

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

RequestId: TypeAlias = str | int
"""A frame's id, picked by its sender and repeated in every answer."""


AnswerOp: TypeAlias = Literal["$reply", "$error", "$ack", "$activity"]


Flaw: TypeAlias = Literal["not_json", "cut_off", "too_deep"]


Mount: TypeAlias = str
"""An actor's address, such as `shop.orders`."""


class ToolCall(TypedDict):
    """A call that a model has asked for."""

    callId: str
    """In a turn it is unique within the session. From `complete` it is the provider's own, and may be empty."""
    name: str
    """The name that the model used."""
    arguments: Any
    """As the model wrote them: JSON, or else its text as a string, with a `flaw`."""
    flaw: NotRequired[Flaw]
    """A call with a flaw is never run."""
    mount: NotRequired[Mount]
    """What a turn found the name to stand for. It is absent for an unknown tool."""
    op: NotRequired[str]
    byProvider: NotRequired[bool]
    """The provider itself has named the mount and the op, as for an agent program's request for permission."""


SessionId: TypeAlias = str
"""Names a conversation. The runtime assigns it; any other text is simply an unknown session."""


TurnId: TypeAlias = str
"""Names one prompt and its reply. Clients treat it as an opaque string."""


Effect: TypeAlias = Literal["read", "write", "dangerous"]
"""What an op may do to the world."""


Decision: TypeAlias = Literal["once", "deny", "chat", "always"]


class Card(TypedDict):
    """A call that waits for a person. It shows what will really run, whatever the model has said."""

    approvalId: str
    sessionId: SessionId
    turnId: TurnId
    callId: str
    mount: Mount
    owner: NotRequired[str]
    """Who is behind the mount, if it lives in another process. The card holds for them alone."""
    op: str
    arguments: Any
    effect: Effect
    why: str
    """Why it asks, as a sentence."""
    choices: list[Decision]
    """The decisions that it takes. One that asks every time has only `once` and `deny`."""


class CardAnswer(TypedDict):
    """Settles a card. A card that is not waiting, or is another user's, is `no_such_card`."""

    approvalId: str
    decision: Decision
    arguments: NotRequired[Any]
    """The arguments to run with, in place of the card's."""


Code: TypeAlias = Literal[
    "bad_mount",
    "no_such_mount",
    "already_mounted",
    "no_such_op",
    "bad_payload",
    "forbidden",
    "timeout",
    "cancelled",
    "panicked",
    "no_such_session",
    "no_such_turn",
    "no_such_project",
    "ambiguous",
    "bad_config",
    "storage",
    "no_model",
    "provider_unreachable",
    "key_refused",
    "out_of_credit",
    "rate_limited",
    "provider_failed",
    "bad_frame",
    "too_large",
    "conflict",
    "unauthorized",
    "overloaded",
    "unavailable",
    "no_such_card",
    "no_such_run",
    "settled",
    "needs_project",
    "denied",
    "wrong_target",
    "busy",
    "closed",
    "cap_reached",
    "price_unknown",
    "context_too_long",
    "failed",
]


class Summary(TypedDict):
    text: str
    turns: int
    """It stands for this many of the session's first turns."""
    steps: NotRequired[int]
    """And for this many tool steps of the turn that it is in."""


Dollars: TypeAlias = float
"""US dollars. It counts billionths, so that sums are exact."""


class Usage(TypedDict):
    inputTokens: int
    outputTokens: int
    cachedTokens: int
    """The part of the input that the provider had cached."""
    thinkingTokens: int
    """The part of the output that was thinking."""
    cacheWriteTokens: NotRequired[int]
    """The part of the input that the provider wrote to its cache."""
    cost: NotRequired[Dollars]
    """It is absent if the price is unknown."""
    estimated: NotRequired[bool]
    """The provider reported no usage, so the tokens are worked out from the length of the text."""


class Routed1(TypedDict):
    """It starts a topic."""

    choice: Literal["new"]


class Routed2(TypedDict):
    """It was judged to belong to this one."""

    choice: Literal["matched"]
    title: str


class Routed3(TypedDict):
    """The user named this one."""

    choice: Literal["chosen"]
    title: str


class Routed4(TypedDict):
    """Only in a transcript: it has been moved to another since."""

    choice: Literal["moved"]


Routed: TypeAlias = Routed1 | Routed2 | Routed3 | Routed4
"""How a message came to be in its session."""


NoteId: TypeAlias = str


Reason: TypeAlias = Literal["complete", "cancelled", "step_limit", "error", "length", "interrupted"]


Pattern: TypeAlias = str
"""
Names mounts, and optionally ops after a colon: `shop.orders`, `shop.*`, `mcp.notes:read_*`. A `*` stands for any
text, dots included.
"""


UserId: TypeAlias = str


class Token(TypedDict):
    """The limits of a caller who is not the owner."""

    tokenId: str
    user: UserId
    mounts: list[Pattern]
    """What it may see, call and chat with."""
    effect: Effect
    """The highest effect of an op that it may call."""
    mayMount: NotRequired[list[Pattern]]
    """Where it may mount actors of its own."""
    createdAt: int


class RevokeToken(TypedDict):
    tokenId: str


class Cancelled(TypedDict):
    cancelled: bool
    """False when it had already ended."""


class Waiting(TypedDict):
    cards: list[Card]
    """The caller's, the oldest first."""


class Grant(TypedDict):
    """A standing permission."""

    grantId: str
    user: UserId
    agent: Mount
    mount: Mount
    op: str
    owner: NotRequired[str]
    """Who was behind the mount, if it lived in another process. The grant lapses when that changes."""
    sessionId: NotRequired[SessionId]
    """It holds in this session only. Without it, always."""
    at: int


class Revoke(TypedDict):
    grantId: str


class ReadAudit(TypedDict):
    cursor: NotRequired[int | None]
    """The `next` of the page before."""
    limit: NotRequired[int | None]
    """At most 1,000; by default 50."""


class Audited1(TypedDict):
    answered: Decision


class Audited2(TypedDict):
    failed: Code


Audited: TypeAlias = (
    Literal[
        "allowed_by_policy",
        "allowed_by_grant",
        "refused_by_policy",
        "asked",
        "succeeded",
        "revoked",
    ]
    | Literal["allowed_as_read"]
    | Audited1
    | Literal["declined"]
    | Audited2
)


class ApprovalsChange1(TypedDict):
    """Sent only to the user whose cards or grants have changed."""

    change: Literal["cards"]


class ApprovalsChange2(TypedDict):
    """Sent only to the user whose cards or grants have changed."""

    change: Literal["grants"]


ApprovalsChange: TypeAlias = ApprovalsChange1 | ApprovalsChange2
"""Sent only to the user whose cards or grants have changed."""


class Invitation(TypedDict):
    code: str
    """Opening `/?code=CODE` signs a browser in. It works once, within fifteen minutes."""


class SignedOut(TypedDict):
    browsers: int


class ClusterStatus(TypedDict):
    node: str
    """This node."""
    problem: NotRequired[str]
    """Why NATS is out of reach."""
    up: list[str]
    """The other nodes that it has a link to."""
    down: list[str]
    """Nodes that it has known to hold sessions, and has no link to."""


class ForgetNode(TypedDict):
    node: str


class Get(TypedDict):
    key: NotRequired[str | None]
    """A dotted key, such as `providers.work.base_url`. Without it, every setting."""


class Set(TypedDict):
    key: str
    value: Any
    """Null removes the key from the file."""


class Changed(TypedDict):
    keys: list[str]
    """The keys whose value in force has changed."""


Source: TypeAlias = Literal["default", "file", "environment", "detected", "host"]
"""Where a value came from. Each overrides those before it."""


ReadinessState: TypeAlias = Literal["ready", "draining", "store_failing"]


FirstRunStage: TypeAlias = Literal["new", "skipped", "greeted", "introduced"]
"""How far a user has come with the first run."""


PersonalityPreset: TypeAlias = Literal["balanced", "friendly", "direct", "mentor", "professional"]


TraitLevel: TypeAlias = Literal["low", "medium", "high"]


class Traits(TypedDict):
    detail: NotRequired[TraitLevel]
    formality: NotRequired[TraitLevel]
    humour: NotRequired[TraitLevel]
    warmth: NotRequired[TraitLevel]


class Personality(TypedDict):
    preset: PersonalityPreset
    summary: str
    traits: Traits


class Greet(TypedDict):
    project: NotRequired[str | None]
    """The project of the chat that has been opened."""
    model: NotRequired[str | None]
    """`provider/model`; by default, `default_model`."""


class Greeted(TypedDict):
    sessionId: NotRequired[SessionId | None]
    """The session that the greeting opens. Absent if none was due."""


class Raise(TypedDict):
    title: str
    """One line."""
    detail: NotRequired[str]
    """The evidence. It is redacted, and cut to 4 KiB."""
    project: NotRequired[str]
    source: NotRequired[Mount]
    """The mount that it is about."""
    runId: NotRequired[str]
    step: NotRequired[str]
    key: NotRequired[str]
    """An earlier escalation with this key is opened again, in place of a new one."""


class Escalation(TypedDict):
    escalationId: str
    """Its mount is `system.inbox.ID`."""
    title: str
    """One line."""
    detail: NotRequired[str]
    """The evidence. It is redacted, and cut to 4 KiB."""
    project: NotRequired[str]
    source: NotRequired[Mount]
    """The mount that it is about."""
    runId: NotRequired[str]
    step: NotRequired[str]
    key: NotRequired[str]
    """An earlier escalation with this key is opened again, in place of a new one."""
    at: int
    acknowledgedAt: NotRequired[int]


class ListEscalations(TypedDict):
    project: NotRequired[str | None]
    """Only this project's. Empty text stands for those that have none."""
    cursor: NotRequired[int | None]
    """The `next` of the page before."""
    limit: NotRequired[int | None]
    """At most 1,000; by default 50."""


class EscalationPage(TypedDict):
    escalations: list[Escalation]
    """The open ones first, and then the newest."""
    open: int
    """How many are not acknowledged, on all pages."""
    next: NotRequired[int]


class Acknowledge(TypedDict):
    escalationId: str
    """The id, or its last 8 characters."""


Post = TypedDict(
    "Post",
    {
        "agent": Mount,
        "from": str,
        "text": str,
        "urgent": NotRequired[bool],
        "project": NotRequired[str],
    },
)


class Posted(TypedDict):
    forwarded: bool


class InboxChange(TypedDict):
    """Sent only to the escalation's user."""

    escalationId: str


class CheckModel(TypedDict):
    model: NotRequired[str | None]
    """`provider/model`; without it, the `default_model` setting."""


class Chosen(TypedDict):
    model: str
    """`provider/model`."""
    note: NotRequired[str]
    """How the model was chosen, when no setting named it."""
    host: NotRequired[str]
    """The host that the messages go to, unless they stay on this machine."""
    contextTokens: NotRequired[int]
    """How much it takes at once, if a setting or a refusal has said so."""


class Offer(TypedDict):
    model: str
    title: str
    summary: str
    """What it is good for, and the memory that it needs."""
    aboutBytes: int
    """The plan has the exact size."""
    licence: str
    installed: bool


class Installed(TypedDict):
    model: str
    bytes: int
    licence: NotRequired[str]
    source: NotRequired[str]
    """The address that it was pulled from. A model that was added has none."""
    path: str
    """Its GGUF file, or its folder of safetensors."""


class Ollama(TypedDict):
    """Connect it as the provider `ollama`, with this address and one of these models."""

    baseUrl: str
    models: list[str]


class Preset(TypedDict):
    name: str
    """The `provider` to connect."""
    title: str
    baseUrl: str
    """Where the key and the messages would go."""
    needsKey: bool
    keyPage: NotRequired[str]
    """Where a key is made."""
    model: NotRequired[str]
    """The model to start with."""


Key: TypeAlias = str


KeyStore: TypeAlias = Literal["keychain", "file", "memory"]


class Disconnect(TypedDict):
    """Removes a provider from the settings file, with its stored key, and `default_model` if that is one of its models."""

    provider: str


Facet: TypeAlias = Literal["day", "agent", "model", "session"]


class UsageRow(TypedDict):
    """It has the facets that were asked for, where the calls had them."""

    day: NotRequired[str]
    agent: NotRequired[Mount]
    model: NotRequired[str]
    sessionId: NotRequired[SessionId]
    calls: int
    inputTokens: int
    outputTokens: int
    cachedTokens: int
    cost: NotRequired[Dollars]
    """Of the calls whose price is known. It is absent if there are none."""
    unpricedCalls: int
    """Calls whose price is unknown, and so is not in `cost`."""
    estimatedCalls: int
    """Calls for which the provider reported no usage, so that their tokens are estimates."""


class Spent(TypedDict):
    calls: int
    inputTokens: int
    outputTokens: int
    cachedTokens: int
    cost: NotRequired[Dollars]
    """Of the calls whose price is known. It is absent if there are none."""
    unpricedCalls: int
    """Calls whose price is unknown, and so is not in `cost`."""
    estimatedCalls: int
    """Calls for which the provider reported no usage, so that their tokens are estimates."""


class Cap(TypedDict):
    """A limit on one day's cost, for all users together."""

    agent: NotRequired[Mount]
    """Without it, all calls count."""
    setting: str
    """The key of the setting that it comes from."""
    limit: Dollars
    spent: Dollars
    """Today."""


ModelRole: TypeAlias = Literal["chat", "system", "task"]
"""What a model is asked for."""


Role: TypeAlias = Literal["system", "user", "assistant", "tool"]


class Image(TypedDict):
    """A PNG, JPEG, GIF or WebP image."""

    mediaType: str
    data: str
    """In base64."""


class Reasoning(TypedDict):
    """What lay behind one step of a model. It is sent back only to the model that made it."""

    model: str
    """`provider/model`."""
    text: str
    seal: NotRequired[Any]
    """The value of the step's `seal` activity."""


class Tool(TypedDict):
    """A tool, as a model is offered it."""

    name: str
    """Within `[A-Za-z0-9_-]{1,64}`."""
    description: str
    parameters: Any
    """The JSON Schema of an object."""


class Wanted(TypedDict):
    model: NotRequired[str | None]
    """Without it, the recommended one."""


class Terms(TypedDict):
    """What a person must be shown, and agree to, before a download."""

    bytes: int
    source: str
    folder: str


class AddModel(TypedDict):
    """
    Names a model that is on the server's disk already. Its files stay where they are. It becomes the
    `default_model` if there was none.
    """

    path: str
    """The absolute path of a GGUF file, or of a folder with one, or with safetensors."""
    name: NotRequired[str | None]
    """Without it, the name of the file or folder."""


class RemoveModel(TypedDict):
    """Deletes a pulled model, or what an unfinished pull has left. An added model is only forgotten."""

    model: str


class RemovedModel(TypedDict):
    model: str
    freedBytes: int


class Pull(TypedDict):
    """
    Downloads a model. `$cancel`, or closing the link, stops it, and the next pull goes on from there. Once `done`
    says `complete` it is installed, and is the `default_model` if there was none.
    """

    model: str
    consent: NotRequired[Terms | None]
    """The plan's `terms`. Without them, or if they no longer hold, the pull is `denied`."""


class Progress(TypedDict):
    """At most ten come in a second."""

    file: str
    doneBytes: int
    """Of all the files together."""
    totalBytes: int


class CatalogueChange1(TypedDict):
    change: Literal["installed"]
    model: str


class CatalogueChange2(TypedDict):
    change: Literal["removed"]
    model: str


CatalogueChange: TypeAlias = CatalogueChange1 | CatalogueChange2


class NoteSource1(TypedDict):
    """The user wrote it."""

    kind: Literal["user"]


class NoteSource2(TypedDict):
    """This turn proposed it. It is deleted with the turn's session."""

    kind: Literal["turn"]
    turnId: TurnId


class NoteSource3(TypedDict):
    """Something at a mount, such as a run."""

    kind: Literal["mount"]
    mount: Mount
    label: str


NoteSource: TypeAlias = NoteSource1 | NoteSource2 | NoteSource3
"""Where a note came from."""


class Note(TypedDict):
    noteId: NoteId
    text: str
    project: NotRequired[str]
    source: NoteSource
    createdAt: int
    updatedAt: int


class NamedNote(TypedDict):
    noteId: NoteId


class GetNotes(TypedDict):
    """Those that have been deleted are left out of the reply."""

    noteIds: list[NoteId]


class Notes(TypedDict):
    notes: list[Note]
    """In a list, the newest first."""
    next: NotRequired[str]


class ListNotes(TypedDict):
    project: NotRequired[str | None]
    cursor: NotRequired[str | None]
    """The `next` of the page before."""
    limit: NotRequired[int | None]
    """At most 1,000; by default 50."""


class Recall(TypedDict):
    text: str
    """A question or a few words."""
    project: NotRequired[str | None]
    depth: NotRequired[int | None]
    """The most notes to return. By default, the user's own depth."""


class Recollection(TypedDict):
    notes: list[Note]
    """The closest first."""
    byMeaning: bool
    """False if keywords alone were compared."""


class ProposeNote(TypedDict):
    text: str
    """One lasting fact, in a sentence or two that stand on their own."""


class ProposedNote(TypedDict):
    """To accept it, a person saves the text under this id, with the turn as its source."""

    noteId: NoteId
    status: str
    """For the model."""


Format: TypeAlias = Literal["md", "json", "html"]


class Exported(TypedDict):
    mediaType: str
    content: str


class MemoryStatus(TypedDict):
    depth: int
    notes: int
    """The caller's, in all projects."""
    byMeaning: bool
    """Notes are recalled by meaning too."""
    needs: NotRequired[str]
    """If they are not: the model to pull from `system.inference.local`, unless this build cannot run it."""
    problem: NotRequired[str]
    """Why the model that is installed does not work."""
    unembedded: int
    """The caller's notes that the model has yet to read."""


class RecallDepth(TypedDict):
    depth: int
    """The most notes that a message recalls, up to 50. With 0 it recalls none."""


class MemoryChange1(TypedDict):
    """Sent only to the notes' user."""

    change: Literal["notes"]


class MemoryChange2(TypedDict):
    """Sent only to the notes' user."""

    change: Literal["depth"]


MemoryChange: TypeAlias = MemoryChange1 | MemoryChange2
"""Sent only to the notes' user."""


class ListMounts(TypedDict):
    under: NotRequired[Mount | None]
    """Only this mount and those beneath it."""
    search: NotRequired[str | None]
    """Only mounts whose address holds this text."""
    cursor: NotRequired[Mount | None]
    """The `next` of the page before."""
    limit: NotRequired[int | None]
    """At most 1,000; by default 200."""


Status: TypeAlias = Literal["starting", "ok", "restarting", "stopping", "stuck", "failed"]


class Counters(TypedDict):
    """Totals since the actor was mounted, and its load now."""

    calls: int
    """Calls whose handler has ended, not counting `$snapshot`."""
    errors: int
    """Calls that failed, timed out or were refused as `overloaded`."""
    latencyMicros: int
    """The time from sending to the handler's end, summed over `calls`."""
    restarts: int
    queued: int
    """Calls that wait in the mailbox."""
    active: int
    """Handlers that are running, and streams that are open."""


class Children(TypedDict):
    of: NotRequired[Mount | None]
    """Without it, the top of the tree."""
    cursor: NotRequired[str | None]
    """The `next` of the page before."""
    limit: NotRequired[int | None]
    """At most 1,000; by default 200."""


class Frames(TypedDict):
    mount: Mount


class RecentFrame(TypedDict):
    """A call that was answered. Payloads are not kept."""

    at: int
    """When it was sent, in milliseconds since 1970."""
    op: str
    id: NotRequired[RequestId]
    """Shown only to its own user."""
    user: UserId
    micros: int
    error: NotRequired[Code]


MountChangeKind: TypeAlias = Literal["mounted", "unmounted", "restarted", "failed", "changed"]


class Project(TypedDict):
    name: str
    """As it was first typed. It matches in any letter case."""
    instructions: str
    """Part of the system prompt of each of its sessions."""
    archived: bool
    """Its sessions can be read, and take no prompt."""
    paused: bool
    """Its runs are held. Its chats go on."""
    createdAt: int


class NamedProject(TypedDict):
    name: str


class InstructedProject(TypedDict):
    name: str
    instructions: NotRequired[str]


class SwitchProject(TypedDict):
    name: NotRequired[str | None]
    """Without it, new chats are scratch threads."""


class ArchiveProject(TypedDict):
    name: str
    archived: NotRequired[bool]
    """False restores it."""


class PauseProject(TypedDict):
    name: str
    paused: NotRequired[bool]
    """False resumes it."""


class BindSession(TypedDict):
    name: str
    sessionId: SessionId


class Session(TypedDict):
    sessionId: SessionId
    title: str
    targetKey: Mount
    user: UserId
    agent: Mount
    project: NotRequired[str | None]
    turns: int
    closed: bool
    unread: int
    """Replies that have ended since it was last marked as read."""
    createdAt: int
    """Milliseconds since 1970, like every time here."""
    updatedAt: int
    """When it was last prompted."""
    forkedFrom: NotRequired[TurnId]
    ephemeral: NotRequired[bool]
    """It is in memory only, and in no list."""
    node: NotRequired[str]
    """In a cluster's lists, the node that owns it."""


class ProjectChange(TypedDict):
    """Sent only to the project's user."""

    name: NotRequired[str | None]
    """Absent when only the current project has changed."""


class RosterMember(TypedDict):
    name: str
    mount: Mount
    roles: list[str]
    team: NotRequired[str]
    model: NotRequired[str]
    """Without it, `default_model` answers."""
    mayUse: list[Pattern]
    """All that is granted to it, to its roles, to its team and to everyone."""


class Team(TypedDict):
    name: str
    description: str
    members: list[str]


class Task(TypedDict):
    name: str
    description: str
    agent: Mount
    inputs: dict[str, str]
    """What `start` must be given, and what each means."""
    steps: list[str]
    schedule: NotRequired[str]
    problem: NotRequired[str]
    """Why it cannot start now."""


class StartRun(TypedDict):
    task: str
    input: NotRequired[dict[str, Any]]
    """A value for each of the task's inputs."""
    project: NotRequired[str]
    """In a chat, leave it out: the run is in the chat's project."""


RunState: TypeAlias = Literal[
    "running", "paused", "failed", "stopped", "complete", "waiting", "held", "unknown"
]


StepState: TypeAlias = Literal["pending", "done", "skipped", "current"]


class GatedCall(TypedDict):
    mount: Mount
    op: str
    arguments: Any
    effect: Effect
    owner: NotRequired[str]
    """Whose link serves the mount, if one does. An approval does not pass to another's."""


GateOutcome: TypeAlias = Literal["approved", "rejected", "withdrawn"]


class RunLink(TypedDict):
    title: str
    url: str
    """A web or mail address, or one within the chat page, which starts with `?`."""


RunAction: TypeAlias = Literal["pause", "resume", "stop", "retry", "skip"]


class WhichRun(TypedDict):
    runId: NotRequired[str]
    """The run's id, or its last 8 characters. Leave it out unless the user has made clear which run they mean."""
    task: NotRequired[str]
    """The task that it is a run of."""


class ListRuns(TypedDict):
    project: NotRequired[str | None]
    sessionId: NotRequired[SessionId | None]
    """Only what this chat has started."""
    cursor: NotRequired[str | None]
    """The `next` of the page before."""
    limit: NotRequired[int | None]
    """At most 1,000; by default 50."""


class ControlRun(TypedDict):
    action: RunAction
    """`retry` and `skip` recover a run whose step has failed, or has an unknown outcome."""
    runId: NotRequired[str]
    """The run's id, or its last 8 characters. Leave it out unless the user has made clear which run they mean."""
    task: NotRequired[str]
    """The task that it is a run of."""
    output: NotRequired[Any]
    """With `skip`: what later steps take as the skipped one's result."""


class GateNote(TypedDict):
    gateId: str
    text: str


class DecideGate(TypedDict):
    """A gate that has been settled already is `settled`."""

    gateId: str
    approve: bool
    note: NotRequired[str]
    """It is added to the gate's note."""


class RunChange(TypedDict):
    """Sent only to the run's user."""

    runId: str
    state: RunState
    sessionId: NotRequired[SessionId]


class Edit(TypedDict):
    key: str
    """`agents.NAME`, `teams.NAME`, `tasks.NAME` or `grants`, or one setting in it, such as `agents.NAME.persona`."""
    value: Any
    """It replaces all that is at the key. Null removes that."""


class ProposePlan(TypedDict):
    title: str
    """What the changes are for, in a line."""
    changes: list[Edit]


class ProposedPlan(TypedDict):
    planId: str
    status: str


class NamedPlan(TypedDict):
    planId: str


PlanState: TypeAlias = Literal["waiting", "applied", "rejected"]


class PlannedChange(TypedDict):
    """To one agent, team or task, or to the grants. Null is none."""

    key: str
    before: Any
    after: Any
    diff: str
    """All of both, as TOML. Each line starts with `+`, `-` or a space, and invisible characters are escaped."""


class EditPlan(TypedDict):
    planId: str
    changes: list[Edit]
    """In place of all its changes."""


class ApprovePlan(TypedDict):
    planId: str
    revision: NotRequired[int]
    """The one that was read. If the plan has been edited since, it is not applied."""


ReadKey: TypeAlias = Literal["transcript"]


Unprompted: TypeAlias = Literal["greeting", "background"]
"""Why an agent has spoken, when no prompt asked it to."""


class Attachment1(TypedDict):
    name: str
    text: str


class Attachment2(TypedDict):
    """A PNG, JPEG, GIF or WebP image."""

    name: str
    mediaType: str
    data: str
    """In base64."""


Attachment: TypeAlias = Attachment1 | Attachment2


class ListSessions(TypedDict):
    targetKey: NotRequired[Mount | None]
    """Only sessions aimed at this mount."""
    project: NotRequired[str | None]
    """Only sessions in this project. Blank stands for the scratch threads, which are in none."""
    cursor: NotRequired[str | None]
    """The `next` of the page before."""
    limit: NotRequired[int | None]
    """At most 1,000; by default 50."""


class SessionPage(TypedDict):
    sessions: list[Session]
    """The most recently prompted first."""
    next: NotRequired[str]
    down: NotRequired[list[str]]
    """Nodes of the cluster whose sessions are left out, because they are down."""


class Rename(TypedDict):
    sessionId: SessionId
    title: str


class Fork(TypedDict):
    sessionId: SessionId
    turns: NotRequired[int | None]
    """How many turns to keep, from the first. By default, all."""
    ephemeral: NotRequired[bool]
    """The new session is kept in memory only, as any fork of an ephemeral one is."""


class NamedSession(TypedDict):
    sessionId: SessionId


class Branch(TypedDict):
    turn: int
    sessions: list[SessionId]
    """A session for each version of that turn, the oldest first."""
    current: int
    """Which of them is the session that was asked about."""


class Close(TypedDict):
    sessionId: SessionId
    closed: NotRequired[bool]
    """False opens it again."""


class Deleted(TypedDict):
    deleted: SessionId


class Unread(TypedDict):
    targets: dict[str, int]
    """Unread replies by target."""


class Search(TypedDict):
    query: str
    """Words that must all be in the title and one turn, in any letter case. Part of a word matches."""
    targetKey: NotRequired[Mount | None]
    """Only sessions aimed at this mount."""
    project: NotRequired[str | None]
    """Only sessions in this project. Blank stands for the scratch threads, which are in none."""
    cursor: NotRequired[str | None]
    """The `next` of the page before."""
    limit: NotRequired[int | None]
    """At most 1,000; by default 50."""


class Hit(TypedDict):
    session: Session
    turnId: NotRequired[TurnId]
    """Absent when only the title matched."""
    snippet: str


class Import(TypedDict):
    document: str
    """The text of a JSON export."""
    ephemeral: NotRequired[bool]
    """The new session is kept in memory only."""


class Export(TypedDict):
    sessionId: SessionId
    format: Format


SessionChangeKind: TypeAlias = Literal[
    "prompted",
    "answered",
    "renamed",
    "forked",
    "imported",
    "closed",
    "bound",
    "read",
    "deleted",
    "moved",
]


class ListTopics(TypedDict):
    agent: Mount
    project: NotRequired[str | None]
    """By default the caller's."""


class Topic(TypedDict):
    """A topic's status report."""

    sessionId: SessionId
    title: str
    count: int
    """Of its turns."""
    updatedAt: int
    asked: str
    """The start of its latest message, and of the answer."""
    answered: str


class MoveMessage(TypedDict):
    """Asks a message again in the topic where it belongs. Where it was, it stays readable, but no model is sent it again."""

    turnId: TurnId
    to: NotRequired[SessionId | None]
    """Without it, the message starts a topic."""


class Ack(TypedDict):
    """The prompt is on disk."""

    sessionId: SessionId
    turnId: TurnId


class SearchPast(TypedDict):
    query: str
    """A few words, or what the conversation was about."""


class PastSession(TypedDict):
    sessionId: SessionId
    title: str
    turn: NotRequired[int | None]
    """The turn that was found."""
    snippet: str


class FetchPast(TypedDict):
    sessionId: SessionId
    lastTurn: NotRequired[int | None]
    """Ten turns are returned, up to this one. By default, the last ten."""


class Said(TypedDict):
    turn: int
    role: Role
    text: str


class Pane(TypedDict):
    socket: str
    """The path of the tmux server's socket: `$TMUX`, up to its first comma."""
    id: str
    """Such as `%3`."""


class PaneView(TypedDict):
    """A pane as it is now, redacted."""

    pane: str
    """What the ops call it: its id, `@` and a tag."""
    program: str
    """The program in the foreground."""
    folder: NotRequired[str]
    """It is absent while the pane is logged in to another machine."""
    remoteHost: NotRequired[str]
    scrollback: str
    """The last 200 lines above the screen, or as many as fit in a snapshot."""
    screen: str


class Look(TypedDict):
    pane: str
    """The whole `pane` of the snapshot."""


class Typing(TypedDict):
    pane: str
    """The whole `pane` of the snapshot."""
    program: str
    """The `program` that is to get the text. Nothing is typed if another is in the foreground."""
    remoteHost: NotRequired[str | None]
    """The `remoteHost` that is to get it, if the pane has one."""
    text: str
    """What to type, such as a command."""
    enter: bool
    """Whether to press Enter after it."""


class Pong(TypedDict):
    status: Status
    detail: NotRequired[str]
    """Why the status is not `ok`."""


Schema: TypeAlias = dict[str, Any] | bool


class SnapshotTree(TypedDict):
    """A mount as it is now: the state that its author chose to show, and its children's."""

    mount: Mount
    componentClass: str
    description: str
    state: NotRequired[Any]
    abridged: NotRequired[bool]
    """Long lists and strings in `state` were cut to fit."""
    unavailable: NotRequired[str]
    """Why there is no `state`. The counters stand in for it."""
    counters: NotRequired[Counters]
    children: NotRequired[list[SnapshotTree]]
    moreChildren: NotRequired[bool]
    """It has children that did not fit."""


class Select(TypedDict):
    """Picks one of the caller's own turns or calls: by `turnId`, by `requestId`, or a session's latest turn."""

    turnId: NotRequired[TurnId]
    requestId: NotRequired[RequestId]
    sessionId: NotRequired[SessionId]


class Prompt(TypedDict):
    text: str
    attachments: NotRequired[list[Attachment]]
    target: NotRequired[str]
    """The mount to ask about. A session keeps its first; a new one defaults to the setting `chat.target`."""
    sessionId: NotRequired[SessionId]
    """The session to continue. Without it, a new one starts."""
    model: NotRequired[str]
    """`provider/model`. The session keeps it until a prompt names another."""
    project: NotRequired[str]
    snapshotTree: NotRequired[Any]
    """What to show the model, in place of the target's own snapshot."""
    ephemeral: NotRequired[bool]
    """A new session is kept in memory only. A session that is on disk refuses it."""
    route: NotRequired[bool]
    """
    With topics on for the agent, whether the message may go to another session than `sessionId`. By default it
    may if it names none. The `$ack` says where it went.
    """


class Resume(TypedDict):
    """Picks one of the caller's own turns or calls: by `turnId`, by `requestId`, or a session's latest turn."""

    turnId: NotRequired[TurnId]
    requestId: NotRequired[RequestId]
    sessionId: NotRequired[SessionId]
    after: NotRequired[int]
    """The last `seq` that the client has."""


class AgentProfile(TypedDict):
    name: str
    mount: Mount
    roles: list[str]
    team: NotRequired[str]
    model: NotRequired[str]
    """Without it, `default_model` answers."""
    mayUse: list[Pattern]
    """All that is granted to it, to its roles, to its team and to everyone."""
    persona: str


class McpOverview(TypedDict):
    """The state in a server's snapshot."""

    connected: NotRequired[bool]
    problem: NotRequired[str]
    """Why it is not connected."""
    server: NotRequired[str]
    """Its own name and version."""
    protocolVersion: NotRequired[str]
    instructions: NotRequired[str]
    tools: NotRequired[list[str]]
    resources: NotRequired[list[str]]
    """Their URIs, and URI templates."""
    prompts: NotRequired[list[str]]
    stderr: NotRequired[str]
    """What its process has printed that was no message."""


class BeginLogin(TypedDict):
    redirectUri: str
    """Where the browser is sent afterwards."""


class LoginPage(TypedDict):
    url: str


class FinishLogin(TypedDict):
    callbackUrl: str
    """The whole address that the browser was sent back to."""


class OfferedOp(TypedDict):
    name: str
    effect: Effect
    description: NotRequired[str]
    peopleOnly: NotRequired[bool]
    """No agent may call it, and it is never offered as a tool."""
    inputSchema: NotRequired[Schema]
    """By default, any object."""
    outputSchema: NotRequired[Schema]
    itemSchema: NotRequired[Schema]
    """Present when the op answers with a stream."""
    deadlineMs: NotRequired[int]
    """By default 30,000."""


class Failure(TypedDict):
    """Why a request failed."""

    code: Code
    message: str
    """What failed, why, and what to do next."""
    retryable: bool
    """The same request can be sent again without harm, and may then succeed."""
    nearest: NotRequired[list[Mount]]
    """For a mount that is unknown or malformed, the known ones that are most like it."""


class ThinkingActivity(TypedDict):
    """A piece of the model's reasoning."""

    kind: Literal["thinking"]
    text: str


class TokenActivity(TypedDict):
    """A piece of the answer."""

    kind: Literal["token"]
    text: str


class ToolCallActivity(ToolCall):
    """A whole call. Those of one step come together, before any of them runs."""

    kind: Literal["tool_call"]


class ApprovalActivity(Card):
    """The turn waits on this card."""

    kind: Literal["approval"]


class DecisionActivity(CardAnswer):
    """The card is settled, from whichever client."""

    kind: Literal["decision"]


class SealActivity(TypedDict):
    """Signatures and the like, which the model must be sent back with this step. It means nothing to a client."""

    kind: Literal["seal"]
    value: Any


class SummaryActivity(Summary):
    """From here on, the model is sent this in place of the conversation's start."""

    kind: Literal["summary"]


class UsageActivity(Usage):
    """Of one step of the model. A turn with tools has several."""

    kind: Literal["usage"]


class NoticeActivity(TypedDict):
    """Something that the person should know, which is no part of the answer."""

    kind: Literal["notice"]
    text: str
    passing: NotRequired[bool]
    """It says what the turn is waiting for, and holds only until the next activity. A transcript leaves it out."""


class RoutedActivity1(TypedDict):
    """It starts a topic."""

    choice: Literal["new"]


class RoutedActivity2(TypedDict):
    """It was judged to belong to this one."""

    choice: Literal["matched"]
    title: str


class RoutedActivity3(TypedDict):
    """The user named this one."""

    choice: Literal["chosen"]
    title: str


class RoutedActivity4(TypedDict):
    """Only in a transcript: it has been moved to another since."""

    choice: Literal["moved"]


class RoutedActivity5(TypedDict):
    """The topic that the message went to. It comes before the reply, as the next does."""

    kind: Literal["routed"]


class RoutedActivity6(RoutedActivity1, RoutedActivity5):
    """The topic that the message went to. It comes before the reply, as the next does."""


class RoutedActivity7(RoutedActivity2, RoutedActivity5):
    """The topic that the message went to. It comes before the reply, as the next does."""


class RoutedActivity8(RoutedActivity3, RoutedActivity5):
    """The topic that the message went to. It comes before the reply, as the next does."""


class RoutedActivity9(RoutedActivity4, RoutedActivity5):
    """The topic that the message went to. It comes before the reply, as the next does."""


RoutedActivity: TypeAlias = RoutedActivity6 | RoutedActivity7 | RoutedActivity8 | RoutedActivity9
"""The topic that the message went to. It comes before the reply, as the next does."""


class ItemActivity(TypedDict):
    """One value of an op's own stream, or one event of a subscription."""

    kind: Literal["item"]
    value: Any


class Request(TypedDict):
    """A frame from a client. The link that it arrives on says who sent it."""

    id: RequestId
    to: str
    """The mount, as typed."""
    op: str
    payload: NotRequired[Any]
    deadlineMs: NotRequired[int]
    """How long to wait for the `$reply` or `$ack`, in place of the op's own deadline."""


class AnswerFrame(TypedDict):
    """A frame to a client."""

    id: NotRequired[RequestId | None]
    """The id of the request; null when it could not be read."""
    op: AnswerOp
    seq: NotRequired[int]
    payload: Any


class ToolResult(TypedDict):
    """What came of a call. Each call has exactly one."""

    callId: str
    output: NotRequired[str]
    """The op's reply, redacted: a string as it is, and anything else as JSON."""
    shownBytes: NotRequired[int]
    """The model was shown only this many bytes of `output`."""
    error: NotRequired[Failure]


class RecalledNote(TypedDict):
    noteId: NoteId
    seen: bool
    """The model was shown it."""


class Recalled(TypedDict):
    """What a message recalled. It holds no text, so a note that is deleted leaves none in a session."""

    notes: list[RecalledNote]
    unavailable: NotRequired[str]
    """Why memory could not be read."""


class Ending(TypedDict):
    reason: Reason
    error: NotRequired[Failure]


class NewToken(TypedDict):
    """The limits of a caller who is not the owner."""

    user: str
    """Tokens of one user share its sessions, cards and memory."""
    mounts: list[Pattern]
    """What it may see, call and chat with."""
    effect: Effect
    """The highest effect of an op that it may call."""
    mayMount: NotRequired[list[Pattern]]
    """Where it may mount actors of its own."""


class CreatedToken(TypedDict):
    """The limits of a caller who is not the owner."""

    token: str
    """It is shown this once."""
    tokenId: str
    user: UserId
    mounts: list[Pattern]
    """What it may see, call and chat with."""
    effect: Effect
    """The highest effect of an op that it may call."""
    mayMount: NotRequired[list[Pattern]]
    """Where it may mount actors of its own."""
    createdAt: int


class Tokens(TypedDict):
    tokens: list[Token]


class Grants(TypedDict):
    grants: list[Grant]
    """The caller's, the oldest first."""


class AuditEntry(TypedDict):
    """It holds no arguments and no output. Those are in the session, and are erased with it."""

    at: int
    user: UserId
    agent: Mount
    mount: Mount
    op: str
    event: Audited
    turnId: NotRequired[TurnId]
    callId: NotRequired[str]
    argumentsSha256: NotRequired[str]
    """The SHA-256 of the arguments' JSON, in hex."""


class Setting(TypedDict):
    key: str
    value: Any
    source: Source
    variable: NotRequired[str]
    """The environment variable that it came from."""


class Readiness(TypedDict):
    state: ReadinessState
    problem: NotRequired[str]
    """Why the store is failing."""


class Overrides(TypedDict):
    """The traits that differ from the preset's."""

    detail: NotRequired[TraitLevel]
    formality: NotRequired[TraitLevel]
    humour: NotRequired[TraitLevel]
    warmth: NotRequired[TraitLevel]


class Identity(TypedDict):
    """Any of its texts may be blank."""

    agentName: NotRequired[str]
    preset: NotRequired[PersonalityPreset]
    overrides: NotRequired[Overrides]
    """The traits that differ from the preset's."""
    userName: NotRequired[str]
    expertise: NotRequired[str]
    """What the user knows, in their own words."""


class PersonalityPresets(TypedDict):
    presets: list[Personality]


class ModelStatus(TypedDict):
    ok: bool
    """The provider answered just now, and has the model."""
    model: NotRequired[str]
    error: NotRequired[Failure]


class Models(TypedDict):
    models: list[str]
    """Each as `provider/model`."""
    errors: list[Failure]
    """One for each provider that could not be asked."""


class Catalogue(TypedDict):
    """It is read from disk, and asks no server."""

    offered: list[Offer]
    """The models that mountbus suggests, the recommended one first."""
    installed: list[Installed]


class Connect(TypedDict):
    """Tries a provider with one short request. Only if that works are its settings and its key stored."""

    provider: str
    """A preset's name, a provider that is there already, or a new name."""
    baseUrl: NotRequired[str | None]
    """Without it, the provider's own, or its preset's."""
    kind: NotRequired[str | None]
    """The wire format, as in the setting `providers.NAME.kind`."""
    key: NotRequired[Key | None]
    model: NotRequired[str | None]
    """
    Without the provider's name. Without it, the default model if that is the provider's, else the preset's, else
    the first that the provider lists.
    """
    keepDefault: NotRequired[bool]
    """Leaves `default_model` as it is, if there is one."""


class Connected(TypedDict):
    model: str
    """`provider/model`."""
    keyStore: NotRequired[KeyStore]
    warning: NotRequired[str]
    """Show it: it says why the key is not in the keychain."""


class UsageQuery(TypedDict):
    """The caller's own calls."""

    days: NotRequired[int | None]
    """How many days to look back, with today. Without it, all of them."""
    sessionId: NotRequired[SessionId | None]
    by: NotRequired[list[Facet]]
    """What tells the rows apart. Without it, there is only the total."""


class UsageReport(TypedDict):
    rows: list[UsageRow]
    """In the order of their keys."""
    total: Spent
    today: str
    """As `2027-01-31`. Days are those of the server's time zone."""
    caps: list[Cap]


class Message(TypedDict):
    role: Role
    text: str
    """It may be blank only beside `toolCalls`."""
    images: NotRequired[list[Image]]
    toolCalls: NotRequired[list[ToolCall]]
    """The assistant's. One `tool` message follows for each, in the same order."""
    reasoning: NotRequired[Reasoning]
    """The assistant's."""
    answers: NotRequired[ToolCall]
    """The call that a `tool` message answers."""


class Plan(TypedDict):
    """What a pull would do. Making it asks the hub for a list of files, and downloads none of them."""

    model: str
    terms: Terms
    licence: NotRequired[str]
    files: list[str]
    haveBytes: int
    """The part of the size that is on disk already, from an earlier pull."""


class SaveNote(TypedDict):
    text: str
    noteId: NotRequired[NoteId | None]
    """If the caller has a note with this id, only its text changes. Otherwise the new note gets it."""
    source: NotRequired[NoteSource]
    project: NotRequired[str | None]
    """A note from a turn is always in the project of that turn's session."""


class ExportNotes(TypedDict):
    format: Format
    """`md` or `json`."""
    project: NotRequired[str | None]


class MountEntry(TypedDict):
    mount: Mount
    componentClass: str
    description: str
    status: Status
    detail: NotRequired[str]
    """Why the status is not `ok`."""
    counters: Counters
    owner: NotRequired[str]
    """Who is behind it, if it lives in another process."""
    nodes: NotRequired[list[str]]
    """The nodes of a cluster that export it."""


class Node(TypedDict):
    mount: Mount
    entry: NotRequired[MountEntry]
    """Absent where no actor is mounted, and the address only leads to others."""
    hasChildren: bool


class RecentFrames(TypedDict):
    frames: list[RecentFrame]
    """The newest first."""


class MountChange(TypedDict):
    mount: Mount
    change: MountChangeKind


class Projects(TypedDict):
    projects: list[Project]
    """In the order of their names."""
    current: NotRequired[str | None]
    """The one that the user has switched to, in which their clients start new chats."""


class Roster(TypedDict):
    agents: list[RosterMember]
    teams: list[Team]


class Tasks(TypedDict):
    tasks: list[Task]


class RunStep(TypedDict):
    name: str
    state: StepState
    evidence: NotRequired[str]
    """The start of what it gave, or why it failed. It is redacted."""


class Gate(TypedDict):
    """A decision that a run needs from a person."""

    gateId: str
    """The run's id, a dot and a number."""
    runId: str
    task: str
    project: str
    step: str
    question: str
    call: NotRequired[GatedCall]
    """What an approval lets run."""
    note: str
    askedAt: int
    outcome: NotRequired[GateOutcome]
    """It is absent while the gate waits."""


class Controlled(TypedDict):
    action: RunAction
    at: int
    approvalId: NotRequired[str]
    """The card on which the user confirmed it, if it was asked for in a chat."""
    turnId: NotRequired[TurnId]
    """That card's turn."""


class Gates(TypedDict):
    gates: list[Gate]
    """Those that wait, the newest run's first."""
    waiting: int
    """How many wait, on all pages."""
    next: NotRequired[str]


class ChangePlan(TypedDict):
    planId: str
    title: str
    state: PlanState
    revision: int
    """It counts up with each edit."""
    agent: NotRequired[Mount]
    """The agent that proposed it, if one did."""
    at: int
    changes: list[PlannedChange]


class Plans(TypedDict):
    plans: list[ChangePlan]
    """The newest first."""


class Read(TypedDict):
    sessionId: SessionId
    key: NotRequired[ReadKey]
    limit: NotRequired[int | None]
    """Only this many turns, the latest ones."""
    before: NotRequired[TurnId | None]
    """Only turns before this one."""


class Branches(TypedDict):
    branches: list[Branch]
    """One for each turn at which related sessions part ways."""


class Hits(TypedDict):
    hits: list[Hit]
    """At most one for each session, the most recently prompted first."""
    related: NotRequired[list[Hit]]
    """Other sessions that are close in meaning, the closest first. They come only if all the hits fit one page."""
    isBehind: NotRequired[bool]
    """Some exchanges are yet to be embedded, so `related` may lack them."""
    next: NotRequired[str]
    """There are more sessions to search, whether or not this page is full."""


class SessionChange(TypedDict):
    """Sent only to the session's user."""

    sessionId: SessionId
    targetKey: Mount
    change: SessionChangeKind


class Topics(TypedDict):
    topics: list[Topic]
    """The latest ones, the most recent first."""


class FoundPast(TypedDict):
    sessions: list[PastSession]


class FetchedPast(TypedDict):
    title: str
    turns: int
    messages: list[Said]


class OpDescription(TypedDict):
    name: str
    description: str
    effect: Effect
    peopleOnly: NotRequired[bool]
    """No agent may call it, and it is never offered as a tool."""
    inputSchema: Schema
    outputSchema: Schema
    """The schema of the `$reply`, or of a stream's `$ack`."""
    itemSchema: NotRequired[Schema]
    """Present when the op answers with a stream."""


class Snapshot(TypedDict):
    snapshotTree: SnapshotTree


class MountOffer(TypedDict):
    componentClass: NotRequired[str]
    description: NotRequired[str]
    ops: NotRequired[list[OfferedOp]]
    trouble: NotRequired[Pong]
    """What `$ping` answers while the actor is in trouble."""


class ToolResultActivity(ToolResult):
    kind: Literal["tool_result"]


class RecalledActivity(Recalled):
    """The notes that the message recalled."""

    kind: Literal["recalled"]


class DoneActivity(Ending):
    kind: Literal["done"]


Activity: TypeAlias = (
    ThinkingActivity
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
    | DoneActivity
)
"""One step of a streamed answer. Every stream ends with exactly one `done`."""


class Audit(TypedDict):
    entries: list[AuditEntry]
    """The caller's, the newest first."""
    next: NotRequired[int]


class Listing(TypedDict):
    file: NotRequired[str]
    settings: list[Setting]
    problem: NotRequired[Failure]
    """What is wrong with the file as it is now. The last good settings stay in force."""


class IdentityStanding(TypedDict):
    stage: FirstRunStage
    identity: NotRequired[Identity]


class Offers(TypedDict):
    builtIn: Catalogue
    """It is empty where models cannot be run in this process."""
    ollama: NotRequired[Ollama]
    """An Ollama that is running, where `OLLAMA_HOST` says or at its usual address."""
    presets: list[Preset]


class Completion(TypedDict):
    model: NotRequired[str | None]
    """`provider/model`; without it, the one that the settings give the role."""
    role: NotRequired[ModelRole]
    messages: list[Message]
    tools: NotRequired[list[Tool]]
    noMoreCalls: NotRequired[bool]
    """The model must answer in words. The tools are still declared, as some providers demand once any was called."""
    maxOutputTokens: NotRequired[int]
    """The most that the model may write, its thinking included."""
    sessionId: NotRequired[SessionId]
    """The session that it is for."""


class MountPage(TypedDict):
    mounts: list[MountEntry]
    next: NotRequired[Mount]


class Level(TypedDict):
    nodes: list[Node]
    next: NotRequired[str]


class Run(TypedDict):
    """One carrying out of a task. It holds nothing of an agent's reasoning."""

    runId: str
    """Its mount is `system.runs.ID`, and a step's is `system.runs.ID.STEP`."""
    task: str
    project: str
    agent: Mount
    state: RunState
    summary: str
    """One line: the step that it is at, or how it ended."""
    startedAt: int
    endedAt: NotRequired[int]
    turnId: NotRequired[TurnId]
    """The turn of the chat that started it."""
    scheduled: NotRequired[bool]
    input: dict[str, Any]
    steps: list[RunStep]
    gates: list[Gate]
    """The oldest first. Only the last can be waiting."""
    links: list[RunLink]
    messages: int
    """How many messages it has sent to the user."""
    controls: list[Controlled]
    actions: list[RunAction]
    """The controls that it takes now."""


class RunPage(TypedDict):
    runs: list[Run]
    """The newest first."""
    next: NotRequired[str]


class TranscriptMessage(TypedDict):
    role: Role
    unprompted: NotRequired[Unprompted]
    text: str
    attachments: NotRequired[list[Attachment]]
    turnId: TurnId
    turn: int
    """The turn's place in the session, from 1."""
    at: int
    requestId: NotRequired[RequestId]
    """The id of the `$prompt` frame."""
    snapshotTree: NotRequired[Any]
    """What the model was shown with this prompt."""
    model: NotRequired[str]
    thinking: NotRequired[str]
    notices: NotRequired[list[str]]
    usage: NotRequired[Usage]
    routed: NotRequired[Routed]
    recalled: NotRequired[Recalled]
    activity: NotRequired[list[Activity]]
    """Only if the reply called tools, was signed or holds a summary: all of that in order, to fold as if live."""
    seq: NotRequired[int]
    """The last activity that this reply holds: `$resume` after it."""
    done: NotRequired[Ending]
    """How the reply ended. A reply without it is still streaming."""


class Introspection(TypedDict):
    mount: Mount
    componentClass: str
    description: str
    external: NotRequired[bool]
    """Its ops send their arguments out of the process that it is mounted in."""
    ops: list[OpDescription]


class Transcript(TypedDict):
    sessionId: SessionId
    title: str
    targetKey: Mount
    user: UserId
    agent: Mount
    project: NotRequired[str | None]
    turns: int
    closed: bool
    unread: int
    """Replies that have ended since it was last marked as read."""
    createdAt: int
    """Milliseconds since 1970, like every time here."""
    updatedAt: int
    """When it was last prompted."""
    forkedFrom: NotRequired[TurnId]
    ephemeral: NotRequired[bool]
    """It is in memory only, and in no list."""
    node: NotRequired[str]
    """In a cluster's lists, the node that owns it."""
    model: NotRequired[str]
    """The model that the user named, and that the session keeps."""
    messages: list[TranscriptMessage]
    """Each turn is a user's message and then the assistant's, or else one message that is `unprompted`."""

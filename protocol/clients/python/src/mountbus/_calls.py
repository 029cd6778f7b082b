# Written by `scripts/generate`. Do not edit.
# mypy: disable-error-code="performance-limit"

from typing import Any, Literal, Protocol, overload

from . import protocol


class Calls(Protocol):
    """Calls an op, and gives its reply. `deadline` is in seconds. Cancelling the task cancels the call."""

    @overload
    async def __call__(
        self, to: str, op: Literal["$ping"], payload: None = ..., *, deadline: float | None = ...
    ) -> protocol.Pong: ...
    @overload
    async def __call__(
        self, to: str, op: Literal["$introspect"], payload: None = ..., *, deadline: float | None = ...
    ) -> protocol.Introspection: ...
    @overload
    async def __call__(
        self, to: str, op: Literal["$snapshot"], payload: None = ..., *, deadline: float | None = ...
    ) -> protocol.Snapshot: ...
    @overload
    async def __call__(
        self, to: str, op: Literal["$cancel"], payload: protocol.Select = ..., *, deadline: float | None = ...
    ) -> protocol.Cancelled: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.tokens"],
        op: Literal["create"],
        payload: protocol.NewToken = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.CreatedToken: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.tokens"],
        op: Literal["list"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Tokens: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.tokens"],
        op: Literal["revoke"],
        payload: protocol.RevokeToken = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Token: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.agents"],
        op: Literal["token.cancel"],
        payload: protocol.RevokeToken = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Cancelled: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.approvals"],
        op: Literal["answer"],
        payload: protocol.CardAnswer = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.CardAnswer: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.approvals"],
        op: Literal["waiting"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Waiting: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.approvals"],
        op: Literal["grants"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Grants: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.approvals"],
        op: Literal["revoke"],
        payload: protocol.Revoke = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Grant: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.approvals"],
        op: Literal["audit"],
        payload: protocol.ReadAudit = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Audit: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.browsers"],
        op: Literal["invite"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Invitation: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.browsers"],
        op: Literal["sign_out"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.SignedOut: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.cluster"],
        op: Literal["status"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.ClusterStatus: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.cluster"],
        op: Literal["forget"],
        payload: protocol.ForgetNode = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.ClusterStatus: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.config"],
        op: Literal["get"],
        payload: protocol.Get = ...,
        *,
        deadline: float | None = ...,
    ) -> Any: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.config"],
        op: Literal["set"],
        payload: protocol.Set = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Changed: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.config"],
        op: Literal["list"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Listing: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.health"],
        op: Literal["status.get"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Readiness: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.health"],
        op: Literal["metrics.get"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> Any: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.identity"],
        op: Literal["get"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.IdentityStanding: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.identity"],
        op: Literal["presets"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.PersonalityPresets: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.identity"],
        op: Literal["set"],
        payload: protocol.Identity = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.IdentityStanding: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.identity"],
        op: Literal["skip"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.IdentityStanding: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.identity"],
        op: Literal["reset"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.IdentityStanding: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.identity"],
        op: Literal["greet"],
        payload: protocol.Greet = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Greeted: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.inbox"],
        op: Literal["raise"],
        payload: protocol.Raise = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Escalation: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.inbox"],
        op: Literal["list"],
        payload: protocol.ListEscalations = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.EscalationPage: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.inbox"],
        op: Literal["acknowledge"],
        payload: protocol.Acknowledge = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Escalation: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.inbox"],
        op: Literal["post"],
        payload: protocol.Post = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Posted: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.inference"],
        op: Literal["status.get"],
        payload: protocol.CheckModel = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.ModelStatus: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.inference"],
        op: Literal["models.list"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Models: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.inference"],
        op: Literal["model.get"],
        payload: protocol.CheckModel = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Chosen: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.inference"],
        op: Literal["offers.list"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Offers: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.inference"],
        op: Literal["provider.connect"],
        payload: protocol.Connect = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Connected: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.inference"],
        op: Literal["provider.disconnect"],
        payload: protocol.Disconnect = ...,
        *,
        deadline: float | None = ...,
    ) -> None: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.inference"],
        op: Literal["usage.get"],
        payload: protocol.UsageQuery = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.UsageReport: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.inference.local"],
        op: Literal["catalogue"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Catalogue: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.inference.local"],
        op: Literal["plan"],
        payload: protocol.Wanted = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Plan: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.inference.local"],
        op: Literal["add"],
        payload: protocol.AddModel = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Installed: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.inference.local"],
        op: Literal["remove"],
        payload: protocol.RemoveModel = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.RemovedModel: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.memory"],
        op: Literal["save"],
        payload: protocol.SaveNote = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Note: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.memory"],
        op: Literal["delete"],
        payload: protocol.NamedNote = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Note: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.memory"],
        op: Literal["get"],
        payload: protocol.GetNotes = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Notes: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.memory"],
        op: Literal["list"],
        payload: protocol.ListNotes = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Notes: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.memory"],
        op: Literal["recall"],
        payload: protocol.Recall = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Recollection: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.memory"],
        op: Literal["propose"],
        payload: protocol.ProposeNote = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.ProposedNote: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.memory"],
        op: Literal["export"],
        payload: protocol.ExportNotes = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Exported: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.memory"],
        op: Literal["status.get"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.MemoryStatus: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.memory"],
        op: Literal["depth.set"],
        payload: protocol.RecallDepth = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.RecallDepth: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.mounts"],
        op: Literal["list"],
        payload: protocol.ListMounts = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.MountPage: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.mounts"],
        op: Literal["children"],
        payload: protocol.Children = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Level: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.mounts"],
        op: Literal["frames"],
        payload: protocol.Frames = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.RecentFrames: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.projects"],
        op: Literal["list"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Projects: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.projects"],
        op: Literal["get"],
        payload: protocol.NamedProject = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Project: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.projects"],
        op: Literal["create"],
        payload: protocol.InstructedProject = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Project: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.projects"],
        op: Literal["instruct"],
        payload: protocol.InstructedProject = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Project: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.projects"],
        op: Literal["switch"],
        payload: protocol.SwitchProject = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Projects: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.projects"],
        op: Literal["archive"],
        payload: protocol.ArchiveProject = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Project: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.projects"],
        op: Literal["pause"],
        payload: protocol.PauseProject = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Project: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.projects"],
        op: Literal["bind"],
        payload: protocol.BindSession = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Session: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.roster"],
        op: Literal["list"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Roster: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.runs"],
        op: Literal["tasks"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Tasks: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.runs"],
        op: Literal["start"],
        payload: protocol.StartRun = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Run: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.runs"],
        op: Literal["progress"],
        payload: protocol.WhichRun = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Run: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.runs"],
        op: Literal["list"],
        payload: protocol.ListRuns = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.RunPage: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.runs"],
        op: Literal["control"],
        payload: protocol.ControlRun = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Run: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.runs"],
        op: Literal["gates"],
        payload: protocol.ListRuns = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Gates: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.runs"],
        op: Literal["note"],
        payload: protocol.GateNote = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Gate: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.runs"],
        op: Literal["decide"],
        payload: protocol.DecideGate = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Gate: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.plans"],
        op: Literal["definitions"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> Any: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.plans"],
        op: Literal["change"],
        payload: protocol.Edit = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Changed: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.plans"],
        op: Literal["propose"],
        payload: protocol.ProposePlan = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.ProposedPlan: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.plans"],
        op: Literal["get"],
        payload: protocol.NamedPlan = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.ChangePlan: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.plans"],
        op: Literal["list"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Plans: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.plans"],
        op: Literal["edit"],
        payload: protocol.EditPlan = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.ChangePlan: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.plans"],
        op: Literal["approve"],
        payload: protocol.ApprovePlan = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.ChangePlan: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.plans"],
        op: Literal["reject"],
        payload: protocol.NamedPlan = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.ChangePlan: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.session_state"],
        op: Literal["read"],
        payload: protocol.Read = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Transcript: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.session_state"],
        op: Literal["list"],
        payload: protocol.ListSessions = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.SessionPage: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.session_state"],
        op: Literal["rename"],
        payload: protocol.Rename = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Session: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.session_state"],
        op: Literal["fork"],
        payload: protocol.Fork = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Session: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.session_state"],
        op: Literal["branches"],
        payload: protocol.NamedSession = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Branches: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.session_state"],
        op: Literal["close"],
        payload: protocol.Close = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Session: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.session_state"],
        op: Literal["delete"],
        payload: protocol.NamedSession = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Deleted: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.session_state"],
        op: Literal["mark_read"],
        payload: protocol.NamedSession = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Session: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.session_state"],
        op: Literal["unread"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Unread: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.session_state"],
        op: Literal["search"],
        payload: protocol.Search = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Hits: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.session_state"],
        op: Literal["import"],
        payload: protocol.Import = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Session: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.session_state"],
        op: Literal["export"],
        payload: protocol.Export = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Exported: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.topics"],
        op: Literal["list"],
        payload: protocol.ListTopics = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Topics: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.topics"],
        op: Literal["move"],
        payload: protocol.MoveMessage = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.Ack: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.topics"],
        op: Literal["search"],
        payload: protocol.SearchPast = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.FoundPast: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.topics"],
        op: Literal["fetch"],
        payload: protocol.FetchPast = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.FetchedPast: ...
    @overload
    async def __call__(
        self,
        to: Literal["system.tools"],
        op: Literal["refresh"],
        payload: None = ...,
        *,
        deadline: float | None = ...,
    ) -> None: ...
    @overload
    async def __call__(
        self,
        to: Literal["host.terminal"],
        op: Literal["watch"],
        payload: protocol.Pane = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.PaneView: ...
    @overload
    async def __call__(
        self,
        to: Literal["host.terminal"],
        op: Literal["read"],
        payload: protocol.Look = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.PaneView: ...
    @overload
    async def __call__(
        self,
        to: Literal["host.terminal"],
        op: Literal["type"],
        payload: protocol.Typing = ...,
        *,
        deadline: float | None = ...,
    ) -> protocol.PaneView: ...
    @overload
    async def __call__(
        self, to: str, op: str, payload: object = ..., *, deadline: float | None = ...
    ) -> Any: ...

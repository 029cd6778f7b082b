//! Whether a call runs, asks or is refused. The first rule that applies decides.

use mountbus_protocol::{
    Effect, Mount, Pattern,
    approvals::{Audited, Decision},
    cluster::on_its_node,
    runs,
};

use super::ops::{Review, Verdict};
use crate::config::Policy;

/// What holds back `host.shell` holds back `nodes.NAME.host.shell` too, which may be the very same actor.
pub fn restricts(patterns: &[Pattern], mount: &Mount, op: &str) -> bool {
    let names = |mount: &Mount| patterns.iter().any(|pattern| pattern.matches(mount, op));
    names(mount) || on_its_node(mount).as_ref().is_some_and(names)
}

pub fn verdict(
    policy: &Policy,
    Review { subject, effect, may_leak, .. }: &Review,
    is_granted: bool,
) -> Verdict {
    let names =
        |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(&subject.mount, &subject.op));
    let ask = |why: &str, choices: &[Decision]| Verdict::Ask { why: why.into(), choices: choices.into() };
    let (each_time, any) = (
        [Decision::Once, Decision::Deny],
        [Decision::Once, Decision::Chat, Decision::Always, Decision::Deny],
    );
    match effect {
        _ if restricts(&policy.never, &subject.mount, &subject.op) => Verdict::Refuse,
        Effect::Dangerous => ask("This op is dangerous, so it asks every time.", &each_time),
        _ if restricts(&policy.ask, &subject.mount, &subject.op) => {
            ask("The setting `approvals.ask` names this op, so it asks every time.", &each_time)
        }
        Effect::Read if !may_leak => Verdict::Allow(Audited::AllowedAsRead),
        // It only speaks to the user, who could not be asked without that.
        _ if *subject.mount == *runs::MOUNT && subject.op == "send_message" => {
            Verdict::Allow(Audited::AllowedByPolicy)
        }
        _ if names(&policy.allow) => Verdict::Allow(Audited::AllowedByPolicy),
        _ if is_granted => Verdict::Allow(Audited::AllowedByGrant),
        Effect::Read => ask("This op only reads, but it sends these arguments out of the program.", &any),
        Effect::Write => ask("This op changes something.", &any),
    }
}

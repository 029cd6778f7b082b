//! Reading and settling the changes that agents propose.

use mountbus::{
    Error, Result,
    protocol::plans::{self, ApprovePlan, ChangePlan, EditPlan, MOUNT, NamedPlan, PlanState},
};

use super::sessions::when;
use crate::terminal::{
    chat::ChatId,
    dialog::Choice,
    field::Field,
    row::Row,
    theme::{DANGER, FAINT, GOOD, PLAIN},
    ui::Ui,
};

enum Next {
    Read,
    Edit,
    Approve,
    Reject,
}

pub async fn review(ui: Ui, _: ChatId, _: String) -> Result<()> {
    let choice = |plan: ChangePlan| {
        Choice::new(&plan.title, format!("{} · {}", plan.state, when(plan.at)), plan.clone())
    };
    let choices: Vec<_> = ui.ask(MOUNT, plans::LIST, ()).await?.plans.into_iter().map(choice).collect();
    let mut plan = ui.pick("Plans", &choices).await?;
    loop {
        // On its own first, so that a long one can be scrolled.
        ui.show(&format!("{} · Enter goes on", plan.title), diffs(&plan), None).entered().await?;
        if plan.state != PlanState::Waiting {
            return Ok(());
        }
        let choices = vec![
            Choice::new("Read it again", "", Next::Read),
            Choice::new("Approve", "apply all of it", Next::Approve),
            Choice::new("Edit", "", Next::Edit),
            Choice::new("Reject", "", Next::Reject),
        ];
        let (plan_id, revision) = (plan.plan_id.clone(), Some(plan.revision));
        plan = match ui.choose(&plan.title, Vec::new(), choices).await? {
            Next::Read => plan,
            Next::Edit => edit(&ui, plan).await?,
            Next::Approve => ui.ask(MOUNT, plans::APPROVE, ApprovePlan { plan_id, revision }).await?,
            Next::Reject => ui.ask(MOUNT, plans::REJECT, NamedPlan { plan_id }).await?,
        };
        if plan.state != PlanState::Waiting {
            ui.with(|state| state.say(format!("The plan was {}.", plan.state), GOOD));
            return Ok(());
        }
    }
}

fn diffs(plan: &ChangePlan) -> Vec<Row> {
    let row = |line: &str| match line.as_bytes().first() {
        Some(b'+') => Row::of(line, GOOD),
        Some(b'-') => Row::of(line, DANGER),
        _ => Row::of(line, PLAIN),
    };
    plan.changes.iter().flat_map(|change| change.diff.lines().chain([""])).map(row).collect()
}

async fn edit(ui: &Ui, plan: ChangePlan) -> Result<ChangePlan> {
    let mut changes = plan.edits();
    let choices = changes.iter().enumerate().map(|(place, change)| Choice::new(&change.key, "", place));
    let place = ui.choose("Edit which change?", Vec::new(), choices.collect()).await?;
    let (mut typed, mut remark) =
        (changes[place].value.to_string(), Row::of("Its new value, as JSON. null removes it.", FAINT));
    loop {
        typed = ui.question(&changes[place].key, vec![remark], Field::line(&typed)).await?;
        let edited = async {
            changes[place].value = serde_json::from_str(&typed).map_err(Error::failed)?;
            ui.ask(MOUNT, plans::EDIT, EditPlan { plan_id: plan.plan_id.clone(), changes: changes.clone() })
                .await
        };
        match edited.await {
            Ok(edited) => return Ok(edited),
            Err(error) => remark = Row::of(error.message, DANGER),
        }
    }
}

//! One very long session, to export and to search.

use anyhow::{Context, Result};
use mountbus::protocol::{
    SessionId,
    sessions::{self, EXPORT, Export, Format},
};

use super::stage::Stage;
use crate::{
    host::{self, BenchHome},
    link::Door,
    plan::Plan,
    process::output_of,
    provider::Provider,
    report::Figures,
    sample::{Sample, timed},
    stored::StoredTurn,
};

pub struct Archive {
    pub home: BenchHome,
    turns: Vec<StoredTurn>,
}

impl Archive {
    pub async fn write(plan: &Plan, provider: &Provider) -> Result<Self> {
        let home = BenchHome::new(provider)?;
        let app = home.embed().await?;
        let (mut link, mut turns) = (Door::Embedded(app.bus()).open().await?, Vec::new());
        for number in 0..plan.size(5000, 5) {
            turns.push(StoredTurn::take(&mut link, number, turns.last()).await?);
        }
        app.shutdown().await;
        Ok(Self { home, turns })
    }

    pub async fn export(&self, stage: &Stage, plan: &Plan) -> Result<Figures> {
        let (mut link, session): (_, &SessionId) = (stage.door.open().await?, &self.turns[0].session);
        let times = Sample::of(plan.size(5, 1), async || {
            let (markdown, ms) = timed(async {
                if stage.starts_processes() {
                    return output_of(
                        host::command(self.home.path())?.args(["export", &session.to_string()]),
                    )
                    .await;
                }
                let export = Export { session_id: session.clone(), format: Format::Md };
                Ok(link.ask(sessions::MOUNT, EXPORT, export).await?.content)
            })
            .await?;
            self.turns.iter().try_fold(&*markdown, |rest, turn| {
                let after = rest
                    .split_once(&turn.keyword())
                    .and_then(|(_, rest)| rest.split_once(turn.reply().trim()));
                after
                    .map(|(_, rest)| rest)
                    .with_context(|| format!("the export lacks the turn with {}", turn.keyword()))
            })?;
            Ok(ms)
        });
        Ok(vec![("10,000 messages as Markdown, ms", times.await?.median())])
    }

    pub async fn search(&self, stage: &Stage, plan: &Plan) -> Result<Figures> {
        let times =
            StoredTurn::search_among(&self.turns, &mut stage.door.open().await?, plan.size(11, 2)).await?;
        Ok(vec![("one word in 10,000 messages, ms", times.median())])
    }
}

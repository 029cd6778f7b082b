//! The outcome of one check.

use std::fmt::{self, Display};

use serde::Serialize;

/// Where the text starts, after the verdict and the area.
const MARGIN: &str = "\n                   ";

#[derive(Serialize)]
pub struct Finding {
    area: Area,
    pub status: Verdict,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Area {
    Home,
    Store,
    Server,
    Settings,
    Model,
    Mcp,
    Cluster,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ok,
    Skipped,
    Warning,
    Fault,
}

impl Finding {
    pub fn new(area: Area, status: Verdict, detail: impl Display) -> Self {
        Self { area, status, detail: detail.to_string(), fix: None }
    }
}

impl Area {
    pub fn ok(self, detail: impl Display) -> Finding {
        Finding::new(self, Verdict::Ok, detail)
    }

    pub fn warning(self, detail: impl Display, fix: impl Display) -> Finding {
        Finding { status: Verdict::Warning, ..self.fault(detail, fix) }
    }

    pub fn fault(self, detail: impl Display, fix: impl Display) -> Finding {
        Finding { fix: Some(fix.to_string()), ..Finding::new(self, Verdict::Fault, detail) }
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = format!("{:9}{:10}", format!("{:?}", self.status), format!("{:?}", self.area));
        write!(f, "{}{}", heading.to_lowercase(), self.detail.replace('\n', MARGIN))?;
        self.fix.iter().try_for_each(|fix| write!(f, "{MARGIN}Fix: {fix}."))?;
        writeln!(f)
    }
}

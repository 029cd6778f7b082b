//! What to run, and at what size.

use anyhow::{Result, ensure};
use clap::Args;

use crate::{
    actors, chat, clean_build, clients, gateways, growth, interfaces, local, memory, npm, page, terminal,
};

const SECTIONS: [(&str, &[&str]); 13] = [
    ("chat", chat::ROWS),
    ("actors", actors::ROWS),
    ("interfaces", interfaces::ROWS),
    ("clients", clients::ROWS),
    ("gateways", gateways::ROWS),
    ("remote", crate::remote::ROWS),
    ("growth", growth::ROWS),
    ("runs", crate::runs::ROWS),
    ("local", local::ROWS),
    ("memory", memory::ROWS),
    ("terminal", terminal::ROWS),
    ("page", &[]),
    ("build", clean_build::ROWS),
];

#[derive(Args)]
pub struct Plan {
    /// Sections or single rows, such as `actors` or `chat/paced` [default: every section but `build`]
    #[arg(value_name = "SECTION[/ROW]")]
    picks: Vec<String>,
    /// Only the columns whose names contain one of these, such as `mountbus,nginx`
    #[arg(long, value_delimiter = ',', value_name = "COLUMN")]
    only: Vec<String>,
    /// Tiny sizes on the debug build, with nothing to install: it shows that the benchmark works, and no more
    #[arg(long)]
    pub quick: bool,
    /// Replace the tables of docs/performance.md
    #[arg(long, conflicts_with_all = ["quick", "only"])]
    pub write: bool,
}

impl Plan {
    /// The chosen sections, each with its chosen rows.
    pub fn sections(&self) -> Result<Vec<(&'static str, Vec<&'static str>)>> {
        for pick in &self.picks {
            let names = |(section, rows): &(&str, &[&str])| {
                pick == section || rows.iter().any(|row| *pick == format!("{section}/{row}"))
            };
            ensure!(SECTIONS.iter().any(names), "there is no {pick:?}\n\n{}", catalogue());
            ensure!(
                !(self.write && pick.contains('/')),
                "--write replaces whole sections, and {pick} is a row"
            );
        }
        let chosen = SECTIONS.into_iter().filter_map(|(section, rows)| {
            let whole = self.is_whole(section);
            let rows =
                rows.iter().copied().filter(|row| whole || self.picks.contains(&format!("{section}/{row}")));
            Some((section, rows.collect::<Vec<_>>())).filter(|(_, rows)| whole || !rows.is_empty())
        });
        Ok(chosen.collect())
    }

    fn is_whole(&self, section: &str) -> bool {
        match section {
            _ if !self.picks.is_empty() => self.picks.iter().any(|pick| pick == section),
            "build" => false,
            "clients" => !self.quick || npm::is_installed(),
            "local" => self.only.is_empty() && (!self.quick || is_installed("llama.cpp")),
            "memory" => self.only.is_empty() && (!self.quick || is_installed("minilm")),
            "page" => !self.quick && self.only.is_empty() && page::exists(),
            _ => true,
        }
    }

    pub fn wants(&self, column: &str) -> bool {
        let plain = |name: &str| name.to_lowercase().replace(' ', "");
        self.only.is_empty() || self.only.iter().any(|part| plain(column).contains(&plain(part)))
    }

    pub fn size(&self, full: usize, quick: usize) -> usize {
        if self.quick { quick } else { full }
    }
}

pub fn catalogue() -> String {
    let lines = SECTIONS.map(|(section, rows)| format!("  {section:12}{}", rows.join(" ")));
    format!("Sections and their rows:\n{}", lines.join("\n"))
}

/// A quick run installs nothing, so it has some sections only where the tests have been run.
fn is_installed(name: &str) -> bool {
    let variable = |name| std::env::var_os(name).map(std::path::PathBuf::from);
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    cache.is_some_and(|cache| cache.join("mountbus-tests").join(name).join("ready").exists())
}

//! The marked tables of docs/performance.md.

use std::{fs, thread};

use anyhow::{Context, Result};

use crate::process::repository;

pub fn hardware() -> Result<String> {
    let field = |file: &str, name: &str| {
        let text = fs::read_to_string(file).ok()?;
        Some(text.lines().find(|line| line.starts_with(name))?.split_once(':')?.1.trim().to_owned())
    };
    let processor = field("/proc/cpuinfo", "model name").unwrap_or_else(|| std::env::consts::ARCH.into());
    let memory = field("/proc/meminfo", "MemTotal").context("the benchmark needs Linux's /proc")?;
    Ok(format!(
        "{processor}, {} cores, {:.0} GiB, Linux {}.",
        thread::available_parallelism()?,
        memory.trim_end_matches(" kB").parse::<f64>()? / f64::from(1 << 20),
        fs::read_to_string("/proc/sys/kernel/osrelease")?.trim(),
    ))
}

pub fn replace(section: &str, tables: &str) -> Result<()> {
    let path = repository().join("docs/performance.md");
    let page = fs::read_to_string(&path)?;
    let (begin, end) = (format!("<!-- begin {section} -->"), format!("<!-- end {section} -->"));
    let unmarked = || format!("{} has no {begin} followed by {end}", path.display());
    let (before, rest) = page.split_once(&begin).with_context(unmarked)?;
    let (_, after) = rest.split_once(&end).with_context(unmarked)?;
    Ok(fs::write(&path, format!("{before}{begin}\n\n{}\n\n{end}{after}", tables.trim()))?)
}

//! What a running server takes of the machine, as Linux reports it.

use std::{fs, os::unix::fs::MetadataExt, path::Path};

use crate::Process;

impl Process {
    /// In bytes. Mapped files are left out, since the system takes those back when it needs to.
    pub fn memory(&self) -> u64 {
        self.status("RssAnon") << 10
    }

    /// In bytes, with mapped files.
    pub fn peak_memory(&self) -> u64 {
        self.status("VmHWM") << 10
    }

    pub fn threads(&self) -> u64 {
        self.status("Threads")
    }

    pub fn descriptors(&self) -> u64 {
        fs::read_dir(format!("/proc/{}/fd", self.pid())).expect("it is running").count() as u64
    }

    /// Those that have ended and have not been waited for count too.
    pub fn descendants(&self) -> u64 {
        let parent_of = |entry: fs::DirEntry| {
            let pid = entry.file_name().to_str()?.parse().ok()?;
            Some((pid, status(pid, "PPid")?))
        };
        let parents: Vec<(u64, u64)> =
            fs::read_dir("/proc").expect("Linux").flatten().filter_map(parent_of).collect();
        let (mut family, mut seen) = (vec![u64::from(self.pid())], 0);
        while let Some(&member) = family.get(seen) {
            family.extend(parents.iter().filter(|(_, parent)| *parent == member).map(|(pid, _)| pid));
            seen += 1;
        }
        family.len() as u64 - 1
    }

    fn status(&self, field: &str) -> u64 {
        status(self.pid().into(), field).expect("it is running")
    }
}

fn status(pid: u64, field: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))?;
    value.split_whitespace().next()?.parse().ok()
}

/// The bytes of the disk that a file or a folder takes.
pub fn disk_use(path: &Path) -> u64 {
    let within = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| disk_use(&entry.path()));
    path.metadata().map_or(0, |file| file.blocks() * 512) + within.sum::<u64>()
}

use std::{fs, path::PathBuf};

use clap::{Args, CommandFactory};
use mountbus::{Error, Result};

use super::{Arguments, output::print};

#[derive(Args)]
pub struct Man {
    /// Write a page for every command into this folder, such as ~/.local/share/man/man1
    folder: Option<PathBuf>,
}

impl Man {
    pub fn run(self) -> Result<()> {
        let command = Arguments::command();
        if let Some(folder) = self.folder {
            return fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(command, &folder))
                .map_err(|cause| {
                    Error::failed(format_args!("cannot write into {}: {cause}", folder.display()))
                });
        }
        let mut page = Vec::new();
        clap_mangen::Man::new(command).render(&mut page).map_err(Error::failed)?;
        print(&String::from_utf8_lossy(&page))
    }
}

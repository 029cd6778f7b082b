//! A real terminal: a tmux server with a socket of its own, and a shell that finds the real binary.

use std::{
    env, fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, Instant},
};

use mountbus::Home;
use tempfile::TempDir;
use tokio::time::sleep;

use crate::{Folder, binary, wait::PATIENCE};

const SETTINGS: &str =
    "set -g status off\nset -g escape-time 0\nset -g default-command sh\nset -g set-clipboard on\n";
/// A person's pause before a key or a click. The chat takes anything quicker for a paste.
const PAUSE: Duration = Duration::from_millis(300);

/// What it does, it does to the active pane.
pub struct Tmux {
    /// The shell's folder. Programs put in it come first on the path.
    folder: TempDir,
    home: Home,
    variables: Vec<(String, String)>,
}

impl Tmux {
    pub async fn start(home: &Folder, columns: u16, rows: u16) -> Self {
        let (folder, mut variables) = (TempDir::new().expect("a temporary folder"), home.variables.clone());
        let programs = binary("mountbus").with_file_name("");
        let path = format!(
            "{}:{}:{}",
            folder.path().display(),
            programs.display(),
            env::var("PATH").unwrap_or_default()
        );
        let own = [("PATH", &*path), ("LANG", "C.UTF-8"), ("PS1", "shell> "), ("SHELL", "/bin/sh")];
        variables.extend(own.map(|(name, value)| (name.into(), value.into())));
        let tmux = Self { folder, home: home.home(), variables };
        fs::write(tmux.path("tmux.conf"), SETTINGS).expect("a writable folder");
        tmux.command(&[
            "-f",
            "tmux.conf",
            "new-session",
            "-d",
            "-x",
            &columns.to_string(),
            "-y",
            &rows.to_string(),
        ]);
        tmux.until("shell>").await;
        tmux
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn install(&self, name: &str, script: &str) {
        fs::write(self.path(name), format!("#!/bin/sh\n{script}\n")).expect("a writable folder");
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o700)).expect("our own file");
    }

    fn program(&self) -> Command {
        let mut tmux = Command::new("tmux");
        tmux.env_clear().envs(self.variables.iter().cloned()).current_dir(self.folder.path());
        tmux.arg("-S").arg(self.path("socket"));
        tmux
    }

    #[track_caller]
    pub fn command(&self, arguments: &[&str]) -> String {
        let output =
            self.program().args(arguments).output().expect("TMUX IS MISSING. scripts/test installs it");
        assert!(output.status.success(), "tmux {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into()
    }

    /// One of tmux's variables, such as `alternate_on`.
    pub fn state(&self, name: &str) -> String {
        self.command(&["display-message", "-p", &format!("#{{{name}}}")]).trim().into()
    }

    /// Types it, and presses Enter.
    pub fn enter(&self, line: &str) {
        self.command(&["send-keys", "-l", "--", &format!("{line}\r")]);
    }

    /// Keys by tmux's names, such as `M-y`.
    pub async fn press(&self, keys: &str) {
        sleep(PAUSE).await;
        self.command(&["send-keys"].into_iter().chain(keys.split(' ')).collect::<Vec<_>>());
    }

    pub async fn paste(&self, text: &str, is_bracketed: bool) {
        sleep(PAUSE).await;
        fs::write(self.path("pasted"), text).expect("a writable folder");
        let buffer = self.path("pasted").display().to_string();
        self.command(&[
            "load-buffer",
            &buffer,
            ";",
            "paste-buffer",
            if is_bracketed { "-dpr" } else { "-d" },
        ]);
    }

    /// What a terminal sends when this mouse button is pressed and let go on the text.
    pub async fn mouse_on(&self, button: u8, text: &str) -> String {
        let screen = self.until(text).await;
        let places = screen
            .lines()
            .enumerate()
            .filter_map(|(row, line)| Some((row, line[..line.find(text)?].chars().count())));
        let (row, column) = places.last().expect("it is on the screen");
        let event = format!("\x1b[<{button};{};{}", column + 1, row + 1);
        format!("{event}M{event}m")
    }

    pub async fn click(&self, text: &str) {
        self.until(text).await;
        sleep(PAUSE).await;
        self.command(&["send-keys", "-l", &self.mouse_on(0, text).await]);
    }

    pub fn screen(&self) -> String {
        self.command(&["capture-pane", "-p"])
    }

    /// With the sequences that colour it.
    pub fn coloured(&self) -> String {
        self.command(&["capture-pane", "-p", "-e"])
    }

    /// Returns the screen that showed it.
    pub async fn until(&self, text: &str) -> String {
        self.until_screen(text, |screen| screen.contains(text)).await
    }

    pub async fn until_gone(&self, text: &str) -> String {
        self.until_screen(&format!("the end of {text}"), |screen| !screen.contains(text)).await
    }

    pub async fn until_screen(&self, what: &str, holds: impl Fn(&str) -> bool) -> String {
        let began = Instant::now();
        loop {
            let screen = self.screen();
            if holds(&screen) {
                return screen;
            }
            assert!(began.elapsed() < PATIENCE, "gave up waiting for\n{what}\nThe screen shows\n{screen}");
            sleep(Duration::from_millis(30)).await;
        }
    }

    /// Waits for the screen in `fixtures/screens`. With `UPDATE_SCREENS` set, it writes that instead.
    pub async fn assert_screen(&self, name: &str) {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("fixtures/screens/{name}.txt"));
        if env::var_os("UPDATE_SCREENS").is_some() {
            sleep(10 * PAUSE).await;
            fs::write(&path, self.screen()).expect("a writable repository");
        }
        let expected = fs::read_to_string(path).expect("a recorded screen; UPDATE_SCREENS=1 records it");
        self.until_screen(&expected, |screen| screen == expected).await;
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        _ = self.program().arg("kill-server").output();
        if let Some(server) = self.home.running_server().filter(|server| server.on_demand) {
            _ = Command::new("sh").args(["-c", &format!("kill -9 {}", server.pid)]).output();
        }
    }
}

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use mountbus::{Announcement, Home};
use tempfile::TempDir;

use crate::{Link, Output, Process, Provider, binary, eventually};

/// A temporary home, and the real programs run on it.
pub struct Folder {
    /// The home is inside it, so that mountbus makes the home itself, with its own permissions.
    parent: TempDir,
    pub(crate) variables: Vec<(String, String)>,
}

/// A real process that owns a home.
pub struct Server {
    pub process: Process,
    pub announcement: Announcement,
}

impl Folder {
    pub fn empty() -> Self {
        let folder = Self { parent: TempDir::new().expect("a temporary folder"), variables: Vec::new() };
        let home = folder.path("");
        // Neither this machine's keychain nor its Ollama is the tests' to touch.
        let folder = folder
            .variable("MOUNTBUS_PICKER__KEYCHAIN", "false")
            .variable("MOUNTBUS_PICKER__FIND_OLLAMA", "false");
        // A test of the first-run step turns it on again.
        let folder = folder.variable("MOUNTBUS_CHAT__FIRST_RUN", "false");
        folder.variable("MOUNTBUS_HOME", home.to_str().expect("a UTF-8 path"))
    }

    /// A home whose `config.toml` names the provider.
    pub fn using(provider: &Provider) -> Self {
        let folder = Self::empty();
        folder.write("config.toml", provider.settings());
        folder
    }

    /// Sets a variable for every program that is run from now on.
    #[must_use]
    pub fn variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Passes on the variables that the real model hub is reached with.
    #[must_use]
    pub fn reaching_the_hub(mut self) -> Self {
        let is_needed = |(name, _): &(String, String)| {
            ["SSL_CERT_", "HF_", "HTTPS_PROXY"].iter().any(|start| name.to_uppercase().starts_with(start))
        };
        self.variables.extend(std::env::vars().filter(is_needed));
        self
    }

    pub fn home(&self) -> Home {
        Home::at(self.parent.path().join("home"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home().path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|cause| panic!("cannot read {name}: {cause}"))
    }

    /// The file changes all at once, so that nothing reads half of it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let (path, draft) = (self.path(name), self.parent.path().join("draft"));
        fs::create_dir_all(path.parent().expect("inside the home")).expect("a folder");
        fs::write(&draft, content).and_then(|()| fs::rename(draft, path)).expect("a writable home");
    }

    /// Every file and folder in the home, with the files' bytes.
    pub fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        fn visit(path: &Path, found: &mut BTreeMap<PathBuf, Vec<u8>>) {
            found.insert(path.into(), fs::read(path).unwrap_or_default());
            fs::read_dir(path).into_iter().flatten().flatten().for_each(|entry| visit(&entry.path(), found));
        }
        let mut found = BTreeMap::new();
        visit(self.home().path(), &mut found);
        found
    }

    pub fn files_holding(&self, text: &str) -> Vec<String> {
        let holds = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains(text);
        self.contents()
            .into_iter()
            .filter(|(_, bytes)| holds(bytes))
            .map(|(path, _)| path.display().to_string())
            .collect()
    }

    pub fn spawn(&self, arguments: &[&str]) -> Process {
        self.spawn_other(&binary("mountbus"), arguments)
    }

    /// Another build of mountbus, or a program that runs it.
    pub fn spawn_other(&self, program: &Path, arguments: &[&str]) -> Process {
        Process::spawn(program, arguments, &self.variables)
    }

    pub async fn run(&self, arguments: &[&str]) -> Output {
        self.spawn(arguments).output().await
    }

    pub async fn serve(&self) -> Server {
        self.host("mountbus", &["serve", "--listen", "127.0.0.1:0"]).await
    }

    /// A server that dies if it asks for more than 1 GiB, and that may have this many descriptors.
    pub async fn serve_confined(&self, descriptors: u32) -> Server {
        let confine =
            format!("ulimit -d 1048576; ulimit -n {descriptors}; exec \"$0\" serve --listen 127.0.0.1:0");
        let program = binary("mountbus").display().to_string();
        self.owned_by(Process::spawn("/bin/sh", &["-c", &confine, &program], &self.variables)).await
    }

    pub async fn host(&self, program: &str, arguments: &[&str]) -> Server {
        self.owned_by(Process::spawn(binary(program), arguments, &self.variables)).await
    }

    /// Waits until the process has announced itself in the home.
    pub async fn owned_by(&self, mut process: Process) -> Server {
        eventually("server.json", async || {
            process.assert_running();
            self.home().announcement().is_some_and(|owner| owner.pid == process.pid())
        })
        .await;
        Server { process, announcement: self.home().announcement().expect("it was just there") }
    }
}

impl Server {
    pub async fn link(&self) -> Link {
        Link::socket(&self.announcement).await
    }

    /// Stops it in good order.
    pub async fn stop(self) -> Output {
        self.process.signal("INT").await;
        let output = self.process.output().await;
        output.success();
        output
    }

    pub async fn kill(self) {
        self.process.kill().await;
    }
}

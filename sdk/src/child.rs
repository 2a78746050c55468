//! Other programs, as children: started without a shell or our credentials, and ended with all that they started.

use crate::text;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

/// Between SIGTERM and SIGKILL. Coding agents use it to end the shells that they keep in groups of their own.
const GRACE: Duration = Duration::from_secs(1);
/// Of a program's whole output, or of one line of it.
pub const OUTPUT_BYTES: usize = 16 * 1024 * 1024;
const STDERR_BYTES: usize = 4 * 1024;
const SHOWN_BYTES: usize = 400;

/// How to start a program.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// The program and its arguments.
    pub command: Vec<String>,
    /// Put before the command, to run it as another user or in a sandbox.
    pub wrapper: Vec<String>,
    pub folder: PathBuf,
    /// The credentials that it may have, by their variables' names or, ending in `_`, the start of them.
    pub credentials: Vec<String>,
    pub variables: Vec<(String, String)>,
    /// How to install it.
    pub install: Option<&'static str>,
}

/// A running program. Dropping it ends its process group.
pub struct Child {
    name: String,
    exit: oneshot::Receiver<io::Result<ExitStatus>>,
    stderr: JoinHandle<String>,
}

/// How a program ended.
pub struct Exit {
    name: String,
    status: Option<ExitStatus>,
    /// The end of what it wrote there.
    pub stderr: String,
}

impl Launch {
    pub fn name(&self) -> &str {
        let program = self.command.first().map_or("", String::as_str);
        Path::new(program).file_name().and_then(|name| name.to_str()).unwrap_or(program)
    }

    pub fn with(mut self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.command.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Where the first program of the command line is.
    pub fn locate(&self) -> Result<PathBuf, String> {
        let program = self.wrapper.iter().chain(&self.command).next().ok_or("the command is empty; name a program")?;
        which::which(program).map_err(|_| match self.install.filter(|_| self.wrapper.is_empty()) {
            Some(install) => format!("{program} is not installed, or not on the PATH; install it with `{install}`"),
            None => format!("there is no program {program}; install it, make it executable, or give its full path"),
        })
    }

    pub fn spawn(&self) -> Result<(Child, ChildStdin, ChildStdout), String> {
        let mut command = Command::new(self.locate()?);
        command.args(self.wrapper.iter().chain(&self.command).skip(1)).current_dir(&self.folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(|name| self.withholds(name)))
        {
            command.env_remove(name);
        }
        command.envs(self.variables.iter().cloned()).env("PWD", &self.folder);

        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessSession);
        #[cfg(target_os = "linux")]
        command.wrap(process_wrap::tokio::PropagateThreadDeath::default());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let name = self.name().to_owned();
        let failed = |cause| format!("cannot start {name} in {}: {cause}; check both", self.folder.display());
        let mut group = Group(command.spawn().map_err(failed)?);
        let pipes = (group.0.stdin().take(), group.0.stdout().take(), group.0.stderr().take());
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else { unreachable!("all three are piped") };
        let (ended, exit) = oneshot::channel();
        tokio::spawn(group.supervise(ended));
        Ok((Child { name, exit, stderr: tokio::spawn(tail(stderr)) }, stdin, stdout))
    }

    /// Runs the program on `input` and returns its output, which `show` is given as it comes.
    pub async fn run(&self, input: String, mut show: impl FnMut(&str)) -> Result<(String, Exit), String> {
        let (child, stdin, mut stdout) = self.spawn()?;
        feed(stdin, input);
        let (mut output, mut shown) = (Vec::new(), 0);
        while stdout.read_buf(&mut output).await.is_ok_and(|read| read > 0) {
            if output.len() > OUTPUT_BYTES {
                return Err(format!("{} wrote over 16 MiB; have it write less", self.name()));
            }
            // A character may be split between two reads.
            let whole = output[shown..].utf8_chunks().next().map_or("", |chunk| chunk.valid());
            show(whole);
            shown += whole.len();
        }
        let text = String::from_utf8_lossy(&output).into_owned();
        Ok((text::decode(output).unwrap_or(text), child.exit().await))
    }

    fn withholds(&self, name: &str) -> bool {
        let is_granted = |granted: &String| name == granted || (granted.ends_with('_') && name.starts_with(granted));
        ["PERGOLA_", "ANYGARDEN_"].iter().any(|ours| name.starts_with(ours))
            || (text::is_secret_variable(name) && !self.credentials.iter().any(is_granted))
    }
}

/// Writes the input and closes it, apart from the reading, since a program may answer before it has read all.
pub fn feed(mut stdin: ChildStdin, input: String) {
    tokio::spawn(async move { stdin.write_all(input.as_bytes()).await.ok() });
}

impl Child {
    pub async fn exit(self) -> Exit {
        let status = self.exit.await.ok().and_then(Result::ok);
        // Something outside the group may still hold the pipe.
        let stderr = tokio::time::timeout(GRACE, self.stderr).await.ok().and_then(Result::ok).unwrap_or_default();
        Exit { name: self.name, status, stderr }
    }
}

impl Exit {
    pub fn is_success(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// A sentence for people, with the program's last words.
    pub fn explain(&self) -> String {
        let how = match self.status.map(|status| (status, status.code())) {
            Some((_, Some(0))) | None => "ended without an answer".to_owned(),
            Some((_, Some(code))) => format!("exited with status {code}"),
            Some((status, None)) => format!("was ended by {status}"),
        };
        let said = text::mask(&self.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
        let said = &said[said.ceil_char_boundary(said.len().saturating_sub(SHOWN_BYTES))..];
        format!("{} {how}{}{said}", self.name, if said.is_empty() { "" } else { ": " })
    }
}

/// Whatever is left of the group is killed when this is dropped, also when the runtime shuts down.
struct Group(Box<dyn ChildWrapper>);

impl Group {
    async fn supervise(mut self, mut ended: oneshot::Sender<io::Result<ExitStatus>>) {
        tokio::select! {
            status = self.0.inner_mut().wait() => drop(ended.send(status)),
            () = ended.closed() => {
                #[cfg(unix)]
                {
                    const SIGTERM: i32 = 15;
                    self.0.signal(SIGTERM).ok();
                    tokio::time::timeout(GRACE, self.0.inner_mut().wait()).await.ok();
                }
            }
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.0.start_kill().ok();
    }
}

async fn tail(mut stderr: ChildStderr) -> String {
    let mut kept = Vec::new();
    while stderr.read_buf(&mut kept).await.is_ok_and(|read| read > 0) {
        kept.drain(..kept.len().saturating_sub(STDERR_BYTES));
    }
    String::from_utf8_lossy(&kept).into_owned()
}

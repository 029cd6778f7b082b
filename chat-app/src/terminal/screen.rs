//! Takes the terminal over, and gives it back on every way out.

use std::io::{self, BufWriter, Stdout, stdin, stdout};

use crossterm::{
    cursor::Show,
    event::{
        DisableBracketedPaste, EnableBracketedPaste, KeyboardEnhancementFlags, PopKeyboardEnhancementFlags,
        PushKeyboardEnhancementFlags,
    },
    execute, queue,
    style::Print,
    terminal::{
        self, BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate, EnterAlternateScreen,
        LeaveAlternateScreen,
    },
};
use ratatui::{Frame, Terminal, backend::CrosstermBackend};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};

/// Buttons and the wheel only. crossterm's command also asks for every movement, which would wake an idle chat.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";

pub struct Screen(Terminal<CrosstermBackend<BufWriter<Stdout>>>);

impl Screen {
    pub fn enter() -> io::Result<Self> {
        let report = std::panic::take_hook();
        // A panic in one task would leave the others running on a terminal that has been given back.
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
            std::process::exit(101);
        }));
        let screen =
            Self(Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(64 << 10, stdout())))?);
        take_over()?;
        Ok(screen)
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> io::Result<()> {
        queue!(self.0.backend_mut(), BeginSynchronizedUpdate)?;
        self.0.draw(draw)?;
        execute!(self.0.backend_mut(), EndSynchronizedUpdate)
    }

    /// Returns once the shell has brought the process back.
    pub fn suspend(&mut self) -> io::Result<()> {
        restore();
        // SIGTSTP is caught. SIGSTOP would stop it even where no shell can bring it back, as under `ssh -t`.
        signal_hook::low_level::raise(signal_hook::consts::SIGTTIN)?;
        self.take_again()
    }

    /// After a stop that gave no warning, the shell has set its own modes, and crossterm does not know.
    pub fn take_back(&mut self) -> io::Result<()> {
        let mut modes = tcgetattr(stdin())?;
        modes.make_raw();
        tcsetattr(stdin(), OptionalActions::Now, &modes)?;
        execute!(stdout(), PopKeyboardEnhancementFlags)?;
        self.take_again()
    }

    fn take_again(&mut self) -> io::Result<()> {
        take_over()?;
        // Forgets what was drawn, so that all is drawn again.
        self.0.swap_buffers();
        Ok(())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // ratatui would complain on a terminal that is gone, unless it believes the cursor to be shown.
        _ = self.0.show_cursor();
        restore();
    }
}

fn take_over() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    let tell_shift_enter = PushKeyboardEnhancementFlags(KeyboardEnhancementFlags::DISAMBIGUATE_ESCAPE_CODES);
    execute!(
        stdout(),
        EnterAlternateScreen,
        Clear(ClearType::All),
        EnableBracketedPaste,
        Print(MOUSE_ON),
        tell_shift_enter
    )
}

fn restore() {
    _ = execute!(
        stdout(),
        EndSynchronizedUpdate,
        PopKeyboardEnhancementFlags,
        Print(MOUSE_OFF),
        DisableBracketedPaste,
        LeaveAlternateScreen,
        Show
    );
    _ = terminal::disable_raw_mode();
}

#[cfg(test)]
mod tests {
    use std::{env, process::Command};

    const CHILD: &str = "PANIC_ON_THE_SCREEN";

    /// No input makes the chat panic, so this runs itself in tmux, to panic in a thread that does not own the screen.
    #[test]
    fn a_panic_gives_the_terminal_back_and_can_be_read() {
        if env::var_os(CHILD).is_some() {
            let _screen = super::Screen::enter().unwrap();
            _ = std::thread::spawn(|| panic!("on purpose")).join();
            return;
        }
        let socket = env::temp_dir().join(format!("mountbus-{}", uuid::Uuid::new_v4()));
        let script = format!(
            r#"{CHILD}=1 RUST_BACKTRACE=0 "$0" --nocapture a_panic_gives; echo "code $?"; stty -a; tmux wait-for -S ended; sleep 60"#
        );
        let mut tmux = Command::new("tmux");
        tmux.args(["-f", "/dev/null", "-S"]).arg(&socket).args([
            "new-session",
            "-d",
            "-x",
            "200",
            "-y",
            "50",
        ]);
        tmux.args(["sh", "-c", &script])
            .arg(env::current_exe().unwrap())
            .args([";", "wait-for", "ended", ";"]);
        tmux.args([
            "capture-pane",
            "-p",
            ";",
            "display-message",
            "-p",
            "modes #{alternate_on}#{mouse_any_flag}#{cursor_flag}",
        ]);
        let shown = String::from_utf8(tmux.output().unwrap().stdout).unwrap();
        _ = Command::new("tmux").arg("-S").arg(&socket).arg("kill-server").status();
        _ = std::fs::remove_file(socket);
        assert!(
            ["on purpose", "code 101", " icanon", "modes 001"].iter().all(|sign| shown.contains(sign)),
            "{shown}"
        );
    }
}

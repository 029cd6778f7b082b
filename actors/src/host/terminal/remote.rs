//! The machine that a pane is logged in to. tmux knows the program's name, and `ps` its arguments.

use tokio::process::Command;

/// The options of `ssh` that take a value.
const WITH_VALUE: &str = "BbcDEeFIiJLlmOoPpQRSWw";

pub async fn host(program: &str, tty: &str) -> Option<String> {
    if !matches!(program, "ssh" | "mosh-client") {
        return None;
    }
    let listing = Command::new("ps")
        .args(["-ww", "-o", "stat=", "-o", "args=", "-t", tty])
        .kill_on_drop(true)
        .output()
        .await;
    let listing = listing.map(|listing| listing.stdout).unwrap_or_default();
    let listing = String::from_utf8_lossy(&listing);
    let host = listing.lines().find_map(|process| {
        let mut words = process.split_whitespace();
        let is_foreground = words.next()?.contains('+');
        (is_foreground && words.next()?.ends_with(program)).then(|| destination(words))?
    });
    Some(host.unwrap_or("unknown").into())
}

fn destination<'a>(mut arguments: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    loop {
        let argument = arguments.next()?;
        let Some(options) = argument.strip_prefix('-') else { return Some(argument) };
        if !options.starts_with('-')
            && options.find(|option| WITH_VALUE.contains(option)).is_some_and(|at| at + 1 == options.len())
        {
            arguments.next();
        }
    }
}

#[test]
fn options_and_their_values_are_passed_over() {
    for arguments in
        ["me@db", "-p 22 -v me@db ls", "-vp22 me@db", "-Ai key -o A=b -- me@db", "-# me@db | 10.0.0.1 6000"]
    {
        assert_eq!(destination(arguments.split(' ')), Some("me@db"), "{arguments}");
    }
}

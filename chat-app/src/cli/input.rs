use std::io::{self, Read};

use mountbus::{
    Code, Error, Result,
    protocol::{MAX_FRAME_BYTES, Request},
};

/// Replaces an argument of `-` with what is piped in. Otherwise standard input is never touched.
pub fn read_if_dash(argument: &mut String) -> Result<()> {
    if argument == "-" {
        *argument = read_text(io::stdin(), "standard input")?;
    }
    Ok(())
}

pub fn read_text(source: impl Read, name: &str) -> Result<String> {
    let unreadable = |cause: &dyn std::fmt::Display| {
        Error::new(Code::BadPayload, format_args!("cannot read {name} as UTF-8 text: {cause}"))
    };
    let mut bytes = Vec::new();
    if source.take(MAX_FRAME_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(|cause| unreadable(&cause))?
        > MAX_FRAME_BYTES
    {
        return Err(Request::too_large());
    }
    let text = String::from_utf8(bytes).map_err(|cause| unreadable(&cause))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").trim_matches('\n').into())
}

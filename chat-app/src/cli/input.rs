use std::io::{self, Read};

use mountbus::{Code, Error, Result, protocol::MAX_FRAME_BYTES};

/// Replaces an argument of `-` with what is piped in. Otherwise standard input is never touched.
pub fn read_if_dash(argument: &mut String) -> Result<()> {
    if argument == "-" {
        *argument = read_text(io::stdin(), "standard input")?.trim_matches('\n').into();
    }
    Ok(())
}

pub fn read_text(source: impl Read, name: &str) -> Result<String> {
    let mut bytes = Vec::new();
    let size = source.take(MAX_FRAME_BYTES as u64 + 1).read_to_end(&mut bytes);
    if size.map_err(|cause| Error::new(Code::BadPayload, format_args!("cannot read {name}: {cause}")))?
        > MAX_FRAME_BYTES
    {
        return Err(Error::new(
            Code::TooLarge,
            format_args!("{name} is larger than {} MiB", MAX_FRAME_BYTES >> 20),
        ));
    }
    let text = str::from_utf8(&bytes).map_err(|cause| {
        let line = bytes[..cause.valid_up_to()].split(|&byte| byte == b'\n').count();
        Error::new(
            Code::BadPayload,
            format_args!("{name} is not UTF-8 text, at line {line}; save it as UTF-8"),
        )
    })?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

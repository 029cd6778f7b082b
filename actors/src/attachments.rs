//! Files that come with a prompt.

use base64::{Engine, prelude::BASE64_STANDARD};
use mountbus_protocol::{agents::Attachment, inference::Image};
use mountbus_runtime::{Code, Error, Result};

const MAX_ATTACHMENTS: usize = 20;
const MAX_NAME_BYTES: usize = 255;
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/// Checks them, and gives each its one stored form.
pub fn accept(attachments: Vec<Attachment>) -> Result<Vec<Attachment>> {
    if attachments.len() > MAX_ATTACHMENTS {
        return Err(Error::new(
            Code::TooLarge,
            format_args!("a prompt takes at most {MAX_ATTACHMENTS} attachments"),
        ));
    }
    attachments.into_iter().map(accept_one).collect()
}

fn accept_one(mut attachment: Attachment) -> Result<Attachment> {
    let (Attachment::Text { name, .. } | Attachment::Image { name, .. }) = &attachment;
    if name.trim().is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control) {
        let message = format!("an attachment's name is one line of 1 to {MAX_NAME_BYTES} bytes");
        return Err(Error::new(Code::BadPayload, message));
    }
    let refuse = |name: &str, why: &str| {
        Error::new(Code::BadPayload, format_args!("{name:?} cannot be attached: {why}"))
    };
    match &mut attachment {
        Attachment::Text { name, text } if text.contains('\0') => {
            return Err(refuse(name, "it is not UTF-8 text"));
        }
        Attachment::Text { text, .. } => {
            *text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").into()
        }
        Attachment::Image { name, image: Image { media_type, data } } => {
            let bytes = BASE64_STANDARD
                .decode(&**data)
                .map_err(|cause| refuse(name, &format!("its `data` is not base64 ({cause})")))?;
            // A file's name often gives the wrong type, and providers refuse an image that is not what it claims.
            let real_type =
                infer::get(&bytes).map(|kind| kind.mime_type()).filter(|kind| IMAGE_TYPES.contains(kind));
            *media_type =
                real_type.ok_or_else(|| refuse(name, "it is not a PNG, JPEG, GIF or WebP image"))?.into();
        }
    }
    Ok(attachment)
}

/// A Markdown code block that its own text cannot close.
pub fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end_matches('\n'))
}

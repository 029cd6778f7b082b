//! Which files are the model, of all those in a repository or a folder.

use std::{fs, path::Path};

use mountbus_protocol::local::Installed;
use mountbus_runtime::{Code, Error, Result};

use super::{Name, hub::HubFile};

/// The best trade of size for quality first.
const QUANTS: [&str; 5] = ["Q4_K_M", "Q8_0", "Q5_K_M", "Q6_K", "Q4_0"];
const BESIDE_SAFETENSORS: [&str; 5] = [
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
];

pub fn is_gguf(path: impl AsRef<Path>) -> bool {
    path.as_ref().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gguf"))
}

/// One GGUF file, or else safetensors with what describes them, the small files first.
pub fn on_hub(name: &Name, files: Vec<HubFile>) -> Result<Vec<HubFile>> {
    let (mut ggufs, mut others): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| is_gguf(&file.path));
    // A projector for images is no model, and nor is one part of a split file.
    ggufs.retain(|file| !file.path.contains("mmproj") && !file.path.contains("-of-0"));
    let with_quant = |quant: &str| {
        let endings = ["-", "."].map(|separator| format!("{separator}{quant}.gguf").to_lowercase());
        ggufs.iter().position(|file| {
            endings.iter().any(|ending| format!("-{}", file.path.to_lowercase()).ends_with(ending))
        })
    };
    let found = match &name.quant {
        Some(quant) => with_quant(quant),
        None => QUANTS.into_iter().find_map(with_quant).or((ggufs.len() == 1).then_some(0)),
    };
    if let Some(index) = found {
        return Ok(vec![ggufs.swap_remove(index)]);
    }
    let is_weights = |file: &HubFile| file.path.starts_with("model") && file.path.ends_with(".safetensors");
    if name.quant.is_none() && others.iter().any(is_weights) {
        others.retain(|file| is_weights(file) || BESIDE_SAFETENSORS.contains(&&*file.path));
        others.sort_by_key(|file| file.size);
        return Ok(others);
    }
    let (repository, listed) =
        (&name.repository, ggufs.iter().map(|file| &*file.path).collect::<Vec<_>>().join(", "));
    let message = match (&name.quant, ggufs.is_empty()) {
        (None, true) => {
            format!("{repository} has no whole GGUF file and no model.safetensors; choose another repository")
        }
        (Some(_), true) => format!("{repository} has no whole GGUF file; leave out the part from `:`"),
        (_, false) => format!(
            "choose one of the files of {repository} by the end of its name, as {repository}:QUANT: {listed:.2000}"
        ),
    };
    Err(Error::new(Code::NoModel, message))
}

/// A folder stands for its safetensors, or else for its one GGUF file.
pub fn on_disk(name: &Name, path: &Path) -> Result<Installed> {
    let refused = |why: &dyn std::fmt::Display| {
        Error::new(Code::BadPayload, format_args!("cannot add {:.500}: {why}", path.display()))
    };
    if !path.is_absolute() {
        return Err(refused(&"the path must be absolute"));
    }
    let size = |path: &Path| path.metadata().map(|file| file.len());
    let (mut model, mut bytes) = (path.to_owned(), size(path).map_err(|cause| refused(&cause))?);
    if path.is_dir() {
        let files: Vec<_> =
            fs::read_dir(path).map_err(|cause| refused(&cause))?.flatten().map(|file| file.path()).collect();
        let mut weights: Vec<_> =
            files.iter().filter(|file| file.extension().is_some_and(|end| end == "safetensors")).collect();
        if weights.is_empty() {
            weights = files.iter().filter(|file| is_gguf(file)).collect();
            match weights[..] {
                [] => return Err(refused(&"it holds no GGUF file and no safetensors")),
                [only] => model.clone_from(only),
                _ => return Err(refused(&"it holds several GGUF files; name one of them")),
            }
        }
        bytes = weights.into_iter().flat_map(|file| size(file)).sum();
    }
    Ok(Installed {
        model: name.to_string(),
        bytes,
        licence: None,
        source: None,
        path: model.display().to_string(),
    })
}

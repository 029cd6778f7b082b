//! Tool names. A name depends on its mount and op alone, so it holds however the other tools change.

use mountbus_protocol::Mount;

use crate::store::Digest;

const MAX_BYTES: usize = 64;
const HASH_BYTES: usize = 8;

/// `shop_orders__refund`. Where that would be too long or could stand for another op too, it ends in a hash.
pub fn tool_name(mount: &Mount, op: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let name = format!("{}__{op}", mount.replace('.', "_"));
    let starts_well = name.starts_with(|c: char| c.is_ascii_alphabetic());
    if starts_well && name.len() <= MAX_BYTES && !mount.contains('_') && op.chars().all(is_plain) {
        return name;
    }
    let plain = name.replace(|c| !is_plain(c), "_");
    // The op's name says more than the start of its mount.
    let tail = &plain[plain.len().saturating_sub(MAX_BYTES - HASH_BYTES - 2)..];
    let lead = if tail.starts_with(|c: char| c.is_ascii_alphabetic()) { "" } else { "t" };
    format!("{lead}{tail}_{:.HASH_BYTES$}", Digest::of(&(mount, op)).0.simple().to_string())
}

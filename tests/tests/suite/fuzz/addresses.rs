use mountbus::{Code, Mount, protocol::Pattern};

use super::check;

const MOUNT: &str = r"[ab]{1,3}(\.[ab_-]{1,3}){0,3}";
const TYPED: &str = r"[aB0_./*: \t\nİ\x{a0}\x{feff}-]{0,10}|\PC{0,40}|a{250,260}";

#[test]
fn a_mount_has_one_form_however_it_is_typed() {
    check(2000, TYPED, |typed| match Mount::parse(&typed) {
        Ok(mount) => {
            let is_plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-');
            assert!(
                mount.len() <= 255
                    && mount.split('.').all(|part| !part.is_empty() && part.bytes().all(is_plain))
            );
            let retyped = format!(" /{}.\r\n", mount.to_uppercase().replace('.', "/"));
            assert_eq!(
                [Mount::parse(&mount).unwrap(), Mount::parse(&retyped).unwrap()],
                [mount.clone(), mount]
            );
        }
        Err(refusal) => assert!(refusal.code == Code::BadMount && refusal.message.len() < 1000),
    });
}

#[test]
fn a_pattern_reads_back_as_it_is_written() {
    check(2000, TYPED, |typed| {
        if let Ok(pattern) = typed.parse::<Pattern>() {
            assert_eq!(pattern.to_string().parse::<Pattern>().unwrap(), pattern);
        }
    });
}

/// Slow, and plainly right.
fn fits(pattern: &[u8], text: &[u8]) -> bool {
    match pattern {
        [] => text.is_empty(),
        [b'*', rest @ ..] => (0..=text.len()).any(|skipped| fits(rest, &text[skipped..])),
        [first, rest @ ..] => text.first() == Some(first) && fits(rest, &text[1..]),
    }
}

#[test]
fn a_pattern_matches_just_what_it_spells_and_only_within_its_root() {
    let inputs = (r"[ab*]{1,3}(\.[ab*]{1,3}){0,2}", "[ab*]{1,4}", MOUNT, "[ab]{0,4}");
    check(4000, inputs, |(mounts, ops, mount, op)| {
        let (pattern, mount) =
            (format!("{mounts}:{ops}").parse::<Pattern>().unwrap(), Mount::parse(&mount).unwrap());
        let reaches = fits(mounts.as_bytes(), mount.as_bytes());
        assert_eq!(pattern.matches_mount(&mount), reaches);
        assert_eq!(pattern.matches(&mount, &op), reaches && fits(ops.as_bytes(), op.as_bytes()));
        assert!(!reaches || pattern.root().is_none_or(|root| mount.is_within(&root)));
    });
}

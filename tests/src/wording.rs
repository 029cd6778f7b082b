use mountbus::{Code, Error};

/// Messages are for people and may be reworded, so tests hold them to the facts that they must name.
#[track_caller]
pub fn assert_mentions(text: &str, facts: &[&str]) {
    for fact in facts {
        assert!(text.contains(fact), "{fact:?} is missing from:\n{text:.4000}");
    }
}

#[track_caller]
pub fn assert_error(error: &Error, code: Code, facts: &[&str]) {
    assert_eq!(error.code, code, "{error}");
    assert_mentions(&error.message, facts);
}

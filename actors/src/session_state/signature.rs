//! A Bloom filter of a text's runs of three bytes. It can tell that a word, or a part of one, is not in the text.

/// A byte for each run, of which it sets two bits: about one run in twenty is then taken to be there when it is not.
pub fn signature(text: &str) -> Vec<u8> {
    let runs = runs(text);
    let mut bytes = vec![0; runs.len().max(8)];
    for run in runs {
        for bit in bits(run, bytes.len()) {
            bytes[bit / 8] |= 1 << (bit % 8);
        }
    }
    bytes
}

pub struct Probe(Vec<u64>);

impl Probe {
    pub fn new(word: &str) -> Self {
        Self(runs(word))
    }

    pub fn may_be_in(&self, signature: &[u8]) -> bool {
        let is_set = |bit: usize| signature.get(bit / 8).is_some_and(|byte| byte & (1 << (bit % 8)) != 0);
        self.0.iter().all(|&run| bits(run, signature.len()).into_iter().all(is_set))
    }
}

/// The hash of each different run within a word. They are stored, so the hash must never change.
fn runs(text: &str) -> Vec<u64> {
    let folded: String = text.chars().map(fold).collect();
    let runs = folded.split_ascii_whitespace().flat_map(|word| word.as_bytes().windows(3));
    let mut runs: Vec<_> = runs.map(|run| u32::from_le_bytes([run[0], run[1], run[2], 1])).collect();
    runs.sort_unstable();
    runs.dedup();
    let stir = |number: u64| (number ^ (number >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    runs.into_iter().map(|run| stir(stir(stir(run.into())))).collect()
}

/// By way of the capital, so that `ς` and `σ` meet.
fn fold(letter: char) -> char {
    if letter.is_ascii() {
        return letter.to_ascii_lowercase();
    }
    let capital =
        Some(letter.to_uppercase()).filter(|capital| capital.len() == 1).and_then(|mut one| one.next());
    capital.unwrap_or(letter).to_lowercase().next().unwrap_or(letter)
}

fn bits(hash: u64, bytes: usize) -> [usize; 2] {
    [hash >> 32, hash & 0xffff_ffff].map(|half| ((half * 8 * bytes as u64) >> 32) as usize)
}

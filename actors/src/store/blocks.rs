//! A sorted map in sled, with neighbouring entries packed into one value. sled keeps about 400 bytes in memory for every
//! 8 to 16 values, for good, and rewrites them together; so the fewer they are, the less it grows with the store.
//!
//! A block's key is its *bound*. It holds the entries up to that key, and after the bound before it.

use std::{collections::BTreeMap, iter, mem, ops::Range};

use bytes::{Buf, BufMut};
use sled::{Batch, Db, IVec, Result};

const BLOCK_BYTES: usize = 1024;
const LENGTHS_BYTES: usize = 2 + 4;

pub struct Blocks(pub Db);

impl Blocks {
    fn holding(&self, key: &[u8]) -> Option<Result<(IVec, IVec)>> {
        self.0.range(key..).next()
    }

    pub fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        let Some((_, block)) = self.holding(key).transpose()? else { return Ok(None) };
        Ok(unpack(&block).find(|(found, _)| *found == key).map(|(_, value)| value.to_vec()))
    }

    /// Returns the function that gives the range's entries, one at a time, from the last.
    pub fn scan_back(&self, keys: Range<Vec<u8>>) -> impl FnMut() -> Result<Option<(Vec<u8>, Vec<u8>)>> {
        let last = iter::once(keys.end.clone()).filter_map(|end| self.holding(&end));
        let mut blocks = last.chain(self.0.range(keys.clone()).rev());
        let (mut left, mut entries) = (keys, Vec::new());
        move || {
            while entries.is_empty()
                && let Some((_, block)) = blocks.next().transpose()?
            {
                // A block that is split meanwhile shows some of its entries again.
                let wanted = unpack(&block).filter(|(key, _)| (&*left.start..&*left.end).contains(key));
                entries.extend(wanted.map(|(key, value)| (key.to_vec(), value.to_vec())));
                if let Some((lowest, _)) = entries.first() {
                    left.end.clone_from(lowest);
                }
            }
            Ok(entries.pop())
        }
    }

    /// All or nothing. An entry without a value is removed. Only one thread may call this.
    pub fn apply(&self, changes: &BTreeMap<Vec<u8>, Option<Vec<u8>>>) -> Result<()> {
        let (mut batch, mut waiting) = (Batch::default(), changes.iter().peekable());
        while let Some((&(first, _), (greatest, _))) = waiting.peek().zip(changes.last_key_value()) {
            let (bound, block) =
                self.holding(first).transpose()?.unwrap_or_else(|| (greatest[..].into(), IVec::default()));
            let mut entries: BTreeMap<_, _> = unpack(&block).collect();
            while let Some((key, value)) = waiting.next_if(|(key, _)| key[..] <= bound[..]) {
                match value {
                    Some(value) => entries.insert(key, value),
                    None => entries.remove(&key[..]),
                };
            }
            pack(entries, bound, &mut batch);
        }
        self.0.apply_batch(batch)
    }
}

/// Puts blocks of about equal size in the place of the one with this bound.
fn pack(entries: BTreeMap<&[u8], &[u8]>, bound: IVec, batch: &mut Batch) {
    let bytes: usize = entries.iter().map(|(key, value)| LENGTHS_BYTES + key.len() + value.len()).sum();
    let (share, mut block) = (bytes / bytes.div_ceil(BLOCK_BYTES).max(1), Vec::new());
    let mut last_key = &[][..];
    for (key, value) in entries {
        if block.len() >= share {
            batch.insert(last_key, mem::take(&mut block));
        }
        block.put_u16(key.len() as u16);
        block.put_u32(value.len() as u32);
        block.put(key.chain(value));
        last_key = key;
    }
    if block.is_empty() { batch.remove(bound) } else { batch.insert(bound, block) }
}

fn unpack(mut block: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    iter::from_fn(move || {
        let (key, value) = (block.try_get_u16().ok()?, block.try_get_u32().ok()?);
        Some((block.split_off(..key.into())?, block.split_off(..value as usize)?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn temporary() -> Blocks {
        Blocks(sled::Config::new().temporary(true).open().unwrap())
    }

    fn key(number: u32) -> Vec<u8> {
        number.to_be_bytes().into()
    }

    #[test]
    fn it_is_the_same_map_as_one_in_memory_through_growth_and_removal() {
        let (blocks, mut expected) = (temporary(), BTreeMap::new());
        for round in 1..=40u32 {
            let change = |step: u32| {
                let number = (step * round * 7919) % (round * 50).min(1500);
                let stays = (step + round) % 8 >= round / 5;
                (key(number), stays.then(|| vec![round as u8; (number % 90) as usize]))
            };
            let changes: BTreeMap<_, _> = (0..300).map(change).collect();
            blocks.apply(&changes).unwrap();
            expected.extend(changes);

            for number in (0..1600).step_by(7) {
                assert_eq!(blocks.get(&key(number)).unwrap(), expected.get(&key(number)).cloned().flatten());
            }
            for keys in [key(0)..key(2000), key(round * 11)..key(round * 23), key(round)..key(round + 1)] {
                let mut next = blocks.scan_back(keys.clone());
                let found: Vec<_> = iter::from_fn(|| next().unwrap()).collect();
                let held = expected.range(keys).rev();
                let held = held.filter_map(|(key, value)| Some((key.clone(), value.clone()?)));
                assert_eq!(found, held.collect::<Vec<_>>());
            }
        }
        blocks.apply(&expected.into_keys().map(|key| (key, None)).collect()).unwrap();
        assert!(blocks.0.is_empty());
    }

    #[test]
    fn a_scan_gives_each_entry_once_though_its_blocks_are_split_under_it() {
        let blocks = temporary();
        let all = |size| (0..200).map(|number| (key(number), Some(vec![0; size]))).collect();
        blocks.apply(&all(10)).unwrap();
        assert!(blocks.0.len() <= 5);
        let mut next = blocks.scan_back(key(0)..key(190));
        assert_eq!(next().unwrap().unwrap().0, key(189));
        blocks.apply(&all(300)).unwrap();
        let rest: Vec<_> = iter::from_fn(|| next().unwrap()).map(|(key, _)| key).collect();
        assert_eq!(rest, (0..189).rev().map(key).collect::<Vec<_>>());
    }
}

//! The front of a GGUF file: its settings, and where its tensors are. No count in it is trusted.

use std::{
    fs::File,
    io::{BufReader, Read, Seek},
    path::Path,
    sync::Arc,
};

use serde_json::{Map, Value};

use super::{Tensor, Tensors, encoding::Encoding, size};
use crate::{Error, Result};

/// Of any one thing, and of the items of all lists together. It is several times the largest vocabulary in use.
const MAX_COUNT: u64 = 1 << 21;

pub struct Header {
    pub settings: Value,
    file: Arc<File>,
    reader: Reader,
    tensors: usize,
}

impl Header {
    pub fn read(path: &Path) -> Result<Self> {
        let file = Arc::new(File::open(path)?);
        let mut reader = Reader { file: BufReader::new(file.clone()), items: 0 };
        if reader.bytes().ok() != Some(*b"GGUF") {
            return Err(Error::unsupported("it is not a GGUF file, nor a folder of safetensors"));
        }
        if let version @ (..2 | 4..) = reader.u32()? {
            return Err(Error::unsupported(format_args!("it is of GGUF version {version}, not 2 or 3")));
        }
        let (tensors, mut settings) = (reader.count()?, Map::new());
        for _ in 0..reader.count()? {
            let (key, kind) = (reader.text()?, reader.u32()?);
            settings.insert(key, reader.value(kind)?);
        }
        Ok(Self { settings: settings.into(), file, reader, tensors })
    }

    pub fn tensors(&mut self) -> Result<Tensors> {
        let (reader, mut listed) = (&mut self.reader, Vec::new());
        for _ in 0..self.tensors {
            let (name, rank) = (reader.text()?, reader.u32()?);
            if rank > 4 {
                return Err(Error::damaged(format_args!("its tensor {name} has {rank} dimensions")));
            }
            let mut dimensions = (0..rank).map(|_| reader.count()).collect::<Result<Vec<_>>>()?;
            dimensions.reverse();
            listed.push((name, dimensions, encoding(reader.u32()?)?, u64::from_le_bytes(reader.bytes()?)));
        }
        let alignment = size(&self.settings, "general.alignment")?.unwrap_or(32);
        let data = reader.file.stream_position()?.next_multiple_of(alignment as u64);
        let tensors = listed.into_iter().map(|(name, dimensions, encoding, offset)| {
            Tensor::new(&name, dimensions, encoding, &self.file, data.saturating_add(offset))
                .map(|tensor| (name, tensor))
        });
        tensors.collect::<Result<_>>().map(Tensors)
    }
}

fn encoding(code: u32) -> Result<Encoding> {
    Ok(match code {
        0 => Encoding::F32,
        1 => Encoding::F16,
        2 => Encoding::Q4_0,
        3 => Encoding::Q4_1,
        6 => Encoding::Q5_0,
        7 => Encoding::Q5_1,
        8 => Encoding::Q8_0,
        12 => Encoding::Q4K,
        13 => Encoding::Q5K,
        14 => Encoding::Q6K,
        30 => Encoding::Bf16,
        _ => {
            return Err(Error::unsupported(format_args!(
                "it is quantised as GGML type {code}; Q4, Q5, Q6 and Q8 files are read, and unquantised ones"
            )));
        }
    })
}

struct Reader {
    file: BufReader<Arc<File>>,
    items: u64,
}

impl Reader {
    fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn u32(&mut self) -> Result<u32> {
        self.bytes().map(u32::from_le_bytes)
    }

    fn count(&mut self) -> Result<usize> {
        match u64::from_le_bytes(self.bytes()?) {
            count @ ..=MAX_COUNT => Ok(count as usize),
            count => Err(Error::damaged(format_args!("its header gives a length of {count}"))),
        }
    }

    /// The length of a list. An item of one byte takes seventy in memory.
    fn items(&mut self) -> Result<usize> {
        let count = self.count()?;
        self.items += count as u64;
        match self.items {
            ..=MAX_COUNT => Ok(count),
            _ => Err(Error::damaged(format_args!("its header has more than {MAX_COUNT} items in its lists"))),
        }
    }

    fn text(&mut self) -> Result<String> {
        let mut bytes = vec![0; self.count()?];
        self.file.read_exact(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    fn value(&mut self, kind: u32) -> Result<Value> {
        const LIST: u32 = 9;
        Ok(match kind {
            0 => u8::from_le_bytes(self.bytes()?).into(),
            1 => i8::from_le_bytes(self.bytes()?).into(),
            2 => u16::from_le_bytes(self.bytes()?).into(),
            3 => i16::from_le_bytes(self.bytes()?).into(),
            4 => self.u32()?.into(),
            5 => i32::from_le_bytes(self.bytes()?).into(),
            6 => f32::from_le_bytes(self.bytes()?).into(),
            7 => (self.bytes()? != [0]).into(),
            8 => self.text()?.into(),
            LIST => match self.u32()? {
                LIST => return Err(Error::unsupported("its header has a list of lists")),
                kind => (0..self.items()?).map(|_| self.value(kind)).collect::<Result<_>>()?,
            },
            10 => u64::from_le_bytes(self.bytes()?).into(),
            11 => i64::from_le_bytes(self.bytes()?).into(),
            12 => f64::from_le_bytes(self.bytes()?).into(),
            _ => {
                return Err(Error::damaged(format_args!(
                    "its header has a value of the unknown type {kind}"
                )));
            }
        })
    }
}

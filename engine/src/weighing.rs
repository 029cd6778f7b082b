//! Fuel pays for a value when it is made. But a list can hold another many times over, so sixty cheap steps make one
//! that would fill any memory when it is written out. So a template's code is made to weigh what it is about to use.

use minijinja::{
    Error, ErrorKind, State, Value,
    machinery::{Instruction, Instructions},
};

pub const FILTER: &str = "weigh";

const MAX_BYTES: usize = 32 << 20;
const MAX_DEPTH: usize = 128;
/// What a value is taken to need beside its text.
const BYTES_A_VALUE: usize = 64;
const VALUES_A_STEP: u64 = 16;
/// The filter is looked up by name each time.
const UNCACHED: u8 = !0;

/// Sends each instruction that may write out or walk its operands on a detour through [`weigh`].
pub fn add_to(code: &mut Instructions) -> Result<(), Error> {
    let end = code.add(Instruction::Jump(u32::MAX));
    for at in 0..end {
        let instruction = code.get_mut(at).expect("it is before the end");
        let count = operands(instruction)?;
        if count > 0 {
            let (original, line) = (instruction.clone(), code.get_line(at).unwrap_or(0) as u16);
            let detour = code.add_with_line(Instruction::BuildList(Some(count)), line);
            code.add(Instruction::ApplyFilter(FILTER, Some(1), UNCACHED));
            code.add(Instruction::UnpackList(count));
            code.add(original);
            code.add(Instruction::Jump(at + 1));
            *code.get_mut(at).expect("it is before the end") = Instruction::Jump(detour);
        }
    }
    Ok(())
}

fn operands(instruction: &Instruction) -> Result<usize, Error> {
    use Instruction::*;
    Ok(match instruction {
        ApplyFilter("length" | "count", ..) => 0,
        Emit => 1,
        StringConcat | Eq | Ne | Gt | Gte | Lt | Lte | In | CompareAndPreserve(_) => 2,
        ApplyFilter(_, count, _)
        | PerformTest(_, count, _)
        | CallFunction(_, count)
        | CallMethod(_, count)
        | CallObject(count) => count.ok_or_else(|| refusal("it passes arguments with `*`"))?.into(),
        _ => 0,
    })
}

/// Returns the operands last first, because unpacking turns them round.
pub fn weigh(state: &State, operands: &Value) -> Result<Vec<Value>, Error> {
    let mut weight = Weight::default();
    weight.add(operands, 0)?;
    state.consume_fuel(weight.values / VALUES_A_STEP)?;
    let mut operands: Vec<_> = operands.try_iter()?.collect();
    operands.reverse();
    Ok(operands)
}

#[derive(Default)]
struct Weight {
    bytes: usize,
    values: u64,
}

impl Weight {
    fn add(&mut self, value: &Value, depth: usize) -> Result<(), Error> {
        self.values += 1;
        self.bytes += BYTES_A_VALUE + value.as_bytes().map_or(0, <[u8]>::len);
        if self.bytes > MAX_BYTES || depth > MAX_DEPTH {
            return Err(refusal(format!(
                "it uses a value of more than {} MiB or {MAX_DEPTH} levels",
                MAX_BYTES >> 20
            )));
        }
        let Some(object) = value.as_object() else { return Ok(()) };
        match object.try_iter_pairs() {
            Some(pairs) => pairs.flat_map(<[Value; 2]>::from).try_for_each(|part| self.add(&part, depth + 1)),
            None => object.try_iter().into_iter().flatten().try_for_each(|item| self.add(&item, depth + 1)),
        }
    }
}

fn refusal(why: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidOperation, why.into())
}

use std::{
    fs::{File, TryLockError},
    io,
};

/// An exclusive lock on a file. The kernel releases it however the process ends.
pub struct Lock(File);

impl Lock {
    /// `None` if another holds it.
    pub fn take(file: File) -> io::Result<Option<Self>> {
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause),
        }
    }
}

impl Drop for Lock {
    /// Closing would not be enough: a child that the host is just starting has a copy of the handle.
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}

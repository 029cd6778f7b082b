//! Repeated measurements.

use std::time::Instant;

use anyhow::Result;

pub struct Sample(pub Vec<f64>);

impl Sample {
    pub async fn of(count: usize, mut measure: impl AsyncFnMut() -> Result<f64>) -> Result<Self> {
        let mut values = Vec::with_capacity(count);
        for _ in 0..count {
            values.push(measure().await?);
        }
        Ok(Self(values))
    }

    pub fn median(&self) -> f64 {
        self.percentile(50)
    }

    /// By nearest rank.
    pub fn percentile(&self, percent: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[(sorted.len() * percent).div_ceil(100) - 1]
    }
}

pub fn ms_since(began: Instant) -> f64 {
    began.elapsed().as_secs_f64() * 1e3
}

/// What the work returns, and how many milliseconds it takes.
pub async fn timed<T>(work: impl Future<Output = Result<T>>) -> Result<(T, f64)> {
    let began = Instant::now();
    Ok((work.await?, ms_since(began)))
}

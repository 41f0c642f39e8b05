//! Decoded kernels, kept so that the same bytes are decoded once.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::config::Config;
use crate::error::{Error, Result};
use crate::eu::Kernel;
use crate::timing::{Parameters, Program};

const CAPACITY: usize = 256;

/// A kernel, ready to run and ready to time.
type Decoded = (Arc<Kernel>, Arc<Program>);

#[derive(Default)]
pub struct Kernels(FxHashMap<u32, Decoded>);

impl Kernels {
    /// The kernel at the start of `code`, which lies `start` bytes into the instruction heap.
    pub fn get(
        &mut self,
        config: &Config,
        parameters: &Parameters,
        code: &[u8],
        start: u32,
    ) -> Result<Decoded> {
        // On Gen7 the kernel moves objects from batch to batch.
        let movable = self.0.values().filter(|known| known.0.is_movable());
        let is_same = |known: &&Decoded| code.starts_with(known.0.code());
        if let Some(known) = self.0.get(&start).into_iter().chain(movable).find(is_same) {
            return Ok(known.clone());
        }
        let mut kernel = Kernel::decode_faulty(config.model.chip, code, start, &config.faults);
        kernel.excuses = config.excuses;
        let kernel = Arc::new(kernel);
        if let Some(folder) = &config.kernel_folder {
            save(folder, kernel.code())?;
        }
        if config.strict {
            kernel.verify(config.model.chip).map_err(|fault| Error::at("kernel".into(), fault))?;
        }
        if self.0.len() == CAPACITY {
            self.0.clear();
        }
        let program = Arc::new(Program::new(parameters, kernel.instructions()));
        self.0.insert(start, (kernel.clone(), program.clone()));
        Ok((kernel, program))
    }
}

/// Several processes may save one kernel at once. They write the same bytes, and none truncates.
fn save(folder: &Path, code: &[u8]) -> Result<()> {
    let mut hasher = DefaultHasher::new();
    code.hash(&mut hasher);
    let path = folder.join(format!("{:016x}.isa", hasher.finish()));
    let file = std::fs::File::options().write(true).create(true).truncate(false).open(&path);
    file.and_then(|mut file| std::io::Write::write_all(&mut file, code))
        .map_err(|error| Error::Write { path, error })
}

//! What the GPU's caches may hold during a batch, and so which flushes and stalls it needs.
//!
//! i915 invalidates every cache before a batch, and stalls and flushes after it
//! (`gen6_engine_cs.c`, `gen8_engine_cs.c`). Within a batch, no line is assumed to be evicted.

use cruller_gen::command::PipeControl;

use super::bytes::ByteSet;
use super::footprint::{Action, Footprint, Path};
use crate::error::{Error, Result};

/// A cache that keeps writes from every other path until it is flushed.
struct WriteCache {
    path: Path,
    dirty: ByteSet,
    /// A flush is only known to have ended at a stall.
    leaving: ByteSet,
}

/// A cache that is not told of writes.
struct ReadCache {
    path: Path,
    lines: ByteSet,
    stale: ByteSet,
}

pub struct Caches {
    /// Of the walkers since the last stall, which hardware runs side by side.
    running: Footprint,
    writing: [WriteCache; 2],
    reading: [ReadCache; 4],
    /// The surface and dynamic state bases with which the state cache was filled.
    state_bases: [u64; 2],
    /// Whether a stall since the last walker invalidated it, even if too soon.
    state_was_dropped: bool,
}

impl Default for Caches {
    fn default() -> Self {
        let empty = ByteSet::default;
        Self {
            running: Footprint::default(),
            writing: [Path::Data, Path::Render].map(|path| WriteCache {
                path,
                dirty: empty(),
                leaving: empty(),
            }),
            reading: [Path::Constant, Path::Sampler, Path::State, Path::Instruction]
                .map(|path| ReadCache { path, lines: empty(), stale: empty() }),
            state_bases: [0; 2],
            state_was_dropped: false,
        }
    }
}

/// Breaks a rule at the first of some bytes, if there are any.
fn forbid(bytes: &ByteSet, breach: impl FnOnce(u64) -> String) -> Result<()> {
    bytes.first().map_or(Ok(()), |address| Err(Error::Rule(breach(address))))
}

impl Caches {
    /// Checks an access against those before it.
    fn check(&self, path: Path, action: Action, bytes: &ByteSet) -> Result<()> {
        for (_, earlier, theirs) in self.running.parts().filter(|it| it.1.conflicts_with(action)) {
            forbid(&bytes.common(theirs), |address| {
                format!(
                    "missing stall: this {action} {address:#x}, which a GPGPU_WALKER that may \
                     still be running {earlier}"
                )
            })?;
        }
        let through = if path == Path::Uncached { Path::Data } else { path };
        for cache in self.writing.iter().filter(|cache| cache.path != through) {
            for held in [&cache.dirty, &cache.leaving] {
                forbid(&bytes.common(held), |address| {
                    format!(
                        "missing flush: this {action} {address:#x}, whose newest value may still \
                         be in the {} cache",
                        cache.path
                    )
                })?;
            }
        }
        self.reading.iter().filter(|cache| cache.path == path).try_for_each(|cache| {
            forbid(&bytes.common(&cache.stale), |address| {
                format!(
                    "missing invalidate: this reads {address:#x}, of which the {path} cache may \
                     hold an old value"
                )
            })
        })
    }

    /// For the command streamer's reads, which are many and seldom follow a write.
    pub fn fetch(&self, address: u64, bytes: u64) -> Result<()> {
        if self.running.writes().next().is_none() && self.require_flushed().is_ok() {
            return Ok(());
        }
        self.check(Path::Streamer, Action::Read, &ByteSet::of(address, bytes))
    }

    /// For a walker, or a write by the command streamer.
    pub fn access(&mut self, footprint: &Footprint) -> Result<()> {
        footprint.parts().try_for_each(|(path, action, bytes)| self.check(path, action, bytes))?;
        for (path, action, bytes) in footprint.parts() {
            if let Some(cache) = self.reading.iter_mut().find(|cache| cache.path == path) {
                cache.lines.add_lines(bytes);
            }
            if path != Path::Streamer {
                self.running.set(path, action).add(bytes);
            }
        }
        for (path, bytes) in footprint.writes() {
            for cache in &mut self.reading {
                cache.stale.add(&bytes.common(&cache.lines));
            }
            if let Some(cache) = self.writing.iter_mut().find(|cache| cache.path == path) {
                cache.dirty.add(bytes);
            }
        }
        Ok(())
    }

    pub fn pipe_control(&mut self, control: &PipeControl) {
        // Mesa found that it is the texture bit which drops surface state (`iris_state.c`).
        let drops_state = control.state_cache_invalidate || control.texture_cache_invalidate;
        self.state_was_dropped |= drops_state && control.command_streamer_stall;
        let invalidates = [
            control.constant_cache_invalidate,
            control.texture_cache_invalidate,
            drops_state,
            control.instruction_cache_invalidate,
        ];
        // It happens as the command is parsed, before its stall, so walkers that are running bring
        // their lines back (Mesa, `genX_cmd_buffer.c`).
        for (cache, _) in self.reading.iter_mut().zip(invalidates).filter(|(_, is_set)| *is_set) {
            cache.lines = ByteSet::default();
            let again = self.running.parts().filter(|part| part.0 == cache.path);
            again.for_each(|(_, _, bytes)| cache.lines.add_lines(bytes));
            cache.stale = cache.stale.common(&cache.lines);
        }
        let flushes = [control.data_cache_flush, control.render_target_cache_flush];
        for (cache, is_set) in self.writing.iter_mut().zip(flushes) {
            if is_set {
                cache.leaving.add(&std::mem::take(&mut cache.dirty));
            }
            if control.command_streamer_stall {
                cache.leaving = ByteSet::default();
            }
        }
        if control.command_streamer_stall {
            self.running = Footprint::default();
        }
    }

    pub fn require_flushed(&self) -> Result<()> {
        match self.writing.iter().find(|it| !it.dirty.is_empty() || !it.leaving.is_empty()) {
            None => Ok(()),
            Some(WriteCache { path, .. }) => Err(Error::Rule(format!(
                "missing flush: the {path} cache must be flushed, with a stall, before this change"
            ))),
        }
    }

    pub fn require_invalidated(&self) -> Result<()> {
        match self.reading.iter().find(|cache| !cache.lines.is_empty()) {
            None => Ok(()),
            Some(ReadCache { path, .. }) => Err(Error::Rule(format!(
                "missing invalidate: the {path} cache must be invalidated, after a stall, before \
                 this change"
            ))),
        }
    }

    /// Comes before each walker. The rule is the Broadwell PRM's, quoted in Mesa's `iris_state.c`.
    pub fn use_state_bases(&mut self, bases: [u64; 2], excuses: bool) -> Result<()> {
        // Intel's driver invalidates in the command that stalls, not after it.
        let is_excused = std::mem::take(&mut self.state_was_dropped) && excuses;
        let is_filled =
            self.reading.iter().any(|it| it.path == Path::State && !it.lines.is_empty());
        if std::mem::replace(&mut self.state_bases, bases) == bases || !is_filled || is_excused {
            return Ok(());
        }
        Err(Error::Rule(
            "missing invalidate: the state cache was filled before STATE_BASE_ADDRESS moved the \
             surface or dynamic state"
                .into(),
        ))
    }
}

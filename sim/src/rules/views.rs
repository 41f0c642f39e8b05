//! The application's mappings of an object, and whether it has used them.
//!
//! A mapping's page-table entries can be dropped without loss, and `/proc/self/pagemap` then shows
//! which have come back. Unlike a protected page, that disturbs no signal handler or system call.

use std::cell::OnceCell;
use std::fs::File;
use std::hash::BuildHasher;
use std::os::unix::fs::FileExt;
use std::sync::Mutex;

use cruller_gen::i915::PAGE_BYTES;
use rustc_hash::FxBuildHasher;

use crate::error::{Error, Result};
use crate::kernel::Object;

const PAGE: usize = PAGE_BYTES as usize;
/// A larger mapping is not followed: reading its entries would slow each submission.
const MOST_BYTES: usize = 64 << 20;
/// A read also brings back entries up to this far away (Linux's `fault_around_bytes`).
const FAULT_AROUND_PAGES: usize = 15;

/// It is opened at its first use, and not kept: the application may fork, or close descriptors.
#[derive(Default)]
pub struct Pagemap(OnceCell<File>);

impl Pagemap {
    fn read(&self, first_page: usize, entries: &mut [[u8; 8]]) -> std::io::Result<()> {
        let file = match self.0.get() {
            Some(file) => file,
            None => File::open("/proc/self/pagemap").map(|file| self.0.get_or_init(|| file))?,
        };
        file.read_exact_at(entries.as_flattened_mut(), 8 * first_page as u64)
    }
}

struct View {
    address: usize,
    pages: usize,
    /// Within the object.
    offset: u64,
    is_cached: bool,
}

impl View {
    /// Whether each page has been used since the last reset.
    fn touched(&self, pagemap: &Pagemap) -> Result<Vec<bool>> {
        // An entry shows as swapped while the kernel moves its page.
        const PRESENT_OR_SWAPPED: u64 = 3 << 62;
        const SHARED: u64 = 1 << 61;
        let mut entries = vec![[0; 8]; self.pages];
        pagemap
            .read(self.address / PAGE, &mut entries)
            .map_err(|error| Error::at("strict mode reads /proc/self/pagemap".into(), error))?;
        let is_in = |entry: u64| entry & PRESENT_OR_SWAPPED != 0 && entry & SHARED != 0;
        Ok(entries.into_iter().map(u64::from_ne_bytes).map(is_in).collect())
    }

    /// Returns whether it worked, which it does not for locked memory.
    fn reset(&self, pagemap: &Pagemap) -> Result<bool> {
        let mut address = self.address;
        for run in self.touched(pagemap)?.chunk_by(|a, b| a == b) {
            let bytes = run.len() * PAGE;
            // SAFETY: the pages are shared, so their contents stay.
            if run[0] && unsafe { libc::madvise(address as _, bytes, libc::MADV_DONTNEED) } != 0 {
                return Ok(false);
            }
            address += bytes;
        }
        Ok(true)
    }
}

/// What i915 takes the CPU's caches to hold of an object that the GPU does not snoop
/// (`i915_gem_domain.c`).
#[derive(Clone, Copy, Default, PartialEq)]
enum Domain {
    /// Writes, which it will flush at the next submission. A new object starts so.
    #[default]
    Writable,
    /// A true copy of contents that have this hash.
    Readable(u64),
    /// Old lines, which it will drop if it is asked to.
    Stale,
}

#[derive(Default)]
struct State {
    views: Vec<View>,
    /// Whether there has been a view that is not in the list.
    has_others: bool,
    domain: Domain,
}

#[derive(Default)]
pub struct Views(Mutex<State>);

/// What happens to an object whose caches need managing.
#[derive(Clone, Copy)]
pub enum Move {
    ToCpu {
        writes: bool,
    },
    /// To the GPU, or to an uncached mapping.
    Away {
        writes: bool,
    },
}

impl Views {
    /// Starts to follow a new mapping.
    pub fn add(object: &Object, address: usize, bytes: usize, offset: u64, is_cached: bool) {
        let mut state = object.views.0.lock().unwrap();
        if bytes > MOST_BYTES {
            state.has_others = true;
            return;
        }
        // SAFETY: the advice changes no contents. With a huge page, one access would look like 512.
        unsafe { libc::madvise(address as _, bytes, libc::MADV_NOHUGEPAGE) };
        state.views.push(View { address, pages: bytes.div_ceil(PAGE), offset, is_cached });
    }

    /// Comes before the mapping at `address` goes.
    pub fn remove(object: &Object, address: usize) -> Result<()> {
        Self::check_domain(object)?;
        let mut state = object.views.0.lock().unwrap();
        state.views.retain(|view| view.address != address);
        state.has_others = true;
        Ok(())
    }

    /// Forgets which pages the CPU has used.
    pub(super) fn reset(&self, pagemap: &Pagemap) -> Result<()> {
        let state = &mut *self.0.lock().unwrap();
        for view in std::mem::take(&mut state.views) {
            if view.reset(pagemap)? { state.views.push(view) } else { state.has_others = true }
        }
        Ok(())
    }

    pub(super) fn may_have_seen(&self, offset: u64) -> Result<bool> {
        let state = self.0.lock().unwrap();
        for view in state.views.iter().filter(|view| view.offset <= offset) {
            if view.touched(&Pagemap::default())?.get((offset - view.offset) as usize / PAGE)
                == Some(&true)
            {
                return Ok(true);
            }
        }
        Ok(state.has_others)
    }

    /// The offset of a page that only an access to a forbidden page can have brought back.
    pub(super) fn surely_touched(&self, is_forbidden: impl Fn(u64) -> bool) -> Result<Option<u64>> {
        for view in &self.0.lock().unwrap().views {
            let touched = view.touched(&Pagemap::default())?;
            let offset = |page: usize| view.offset + (page * PAGE) as u64;
            let is_excuse = |page: usize| touched[page] && !is_forbidden(offset(page));
            let near = |page: usize| {
                page.saturating_sub(FAULT_AROUND_PAGES)
                    ..view.pages.min(page + FAULT_AROUND_PAGES + 1)
            };
            let is_proof = |&page: &usize| touched[page] && !near(page).any(is_excuse);
            if let Some(page) = (0..view.pages).find(is_proof) {
                return Ok(Some(offset(page)));
            }
        }
        Ok(None)
    }

    /// Checks what the CPU has done through cached mappings since the object's domain last changed.
    pub fn check_domain(object: &Object) -> Result<()> {
        let state = object.views.0.lock().unwrap();
        if state.domain == Domain::Writable || object.is_coherent() {
            return Ok(());
        }
        for view in state.views.iter().filter(|view| view.is_cached) {
            let Some(page) = view.touched(&Pagemap::default())?.iter().position(|&touched| touched)
            else {
                continue;
            };
            let (action, domain) = match state.domain {
                Domain::Readable(before) if before == hash(object) => break,
                Domain::Readable(_) => ("wrote to", "the CPU's write domain"),
                _ => ("used", "the CPU's domain"),
            };
            return Err(Error::Rule(format!(
                "missing cache management: this chip has no LLC, and the CPU {action} an object \
                 near offset {:#x} through a cached mapping; GEM_SET_DOMAIN must first put it in \
                 {domain}, or GEM_SET_CACHING make the GPU snoop it",
                view.offset + (page * PAGE) as u64
            )));
        }
        Ok(())
    }

    /// Only for chips with no LLC.
    pub fn change_domain(object: &Object, change: Move) -> Result<()> {
        if object.is_coherent() {
            return Ok(());
        }
        Self::check_domain(object)?;
        object.views.reset(&Pagemap::default())?;
        let mut state = object.views.0.lock().unwrap();
        state.domain = match (state.domain, change) {
            (_, Move::ToCpu { writes: true }) | (Domain::Writable, Move::ToCpu { .. }) => {
                Domain::Writable
            }
            (_, Move::Away { writes: true }) | (Domain::Stale, Move::Away { .. }) => Domain::Stale,
            _ => Domain::Readable(hash(object)),
        };
        Ok(())
    }
}

/// Objects too large to have their views followed all hash alike.
fn hash(object: &Object) -> u64 {
    let bytes = Some(object.bytes() as usize).filter(|&bytes| bytes <= MOST_BYTES).unwrap_or(0);
    // SAFETY: an object that is not coherent is one of ours, and mapped for as long as it lives.
    FxBuildHasher.hash_one(unsafe { std::slice::from_raw_parts(object.host(), bytes) })
}

//! Sets of addresses.

use cruller_gen::i915::PAGE_BYTES;
use rustc_hash::FxHashMap;

pub const LINE_BYTES: u64 = 64;

/// A bit for each byte of a page, and so a word for each cache line.
pub type PageMask = [u64; (PAGE_BYTES / LINE_BYTES) as usize];

#[derive(Default)]
pub struct ByteSet(FxHashMap<u64, Box<PageMask>>);

/// A page, a line in it, and some of that line's bytes.
type Line = (u64, usize, u64);

#[inline(always)]
fn lines(mut address: u64, bytes: u64) -> impl Iterator<Item = Line> {
    let end = address + bytes;
    std::iter::from_fn(move || {
        let (page, line) = (address - address % PAGE_BYTES, address % PAGE_BYTES / LINE_BYTES);
        let first = address % LINE_BYTES;
        let count = (end - address).min(LINE_BYTES - first);
        address += count;
        (count > 0).then(|| (page, line as usize, u64::MAX >> (LINE_BYTES - count) << first))
    })
}

impl ByteSet {
    pub fn of(address: u64, bytes: u64) -> Self {
        let mut set = Self::default();
        set.insert(address, bytes);
        set
    }

    #[inline(always)]
    fn page_mut(&mut self, page: u64) -> &mut PageMask {
        self.0.entry(page).or_insert_with(|| Box::new([0; _]))
    }

    #[inline(always)]
    pub fn insert(&mut self, address: u64, bytes: u64) {
        for (page, line, mask) in lines(address, bytes) {
            self.page_mut(page)[line] |= mask;
        }
    }

    #[inline]
    pub fn overlaps(&self, address: u64, bytes: u64) -> bool {
        let has =
            |(page, line, mask): Line| self.page(page).is_some_and(|ours| ours[line] & mask != 0);
        !self.is_empty() && lines(address, bytes).any(has)
    }

    fn add_with(&mut self, other: &Self, widen: impl Fn(u64) -> u64) {
        for (page, theirs) in other.pages() {
            self.page_mut(page).iter_mut().zip(theirs).for_each(|(a, &b)| *a |= widen(b));
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.add_with(other, |line| line);
    }

    /// Adds the whole of each cache line in which the other set has a byte.
    pub fn add_lines(&mut self, other: &Self) {
        self.add_with(other, |line| if line == 0 { 0 } else { u64::MAX });
    }

    pub fn common(&self, other: &Self) -> Self {
        let (few, many) = if self.0.len() < other.0.len() { (self, other) } else { (other, self) };
        let both = few.pages().filter_map(|(page, ours)| {
            let theirs = many.page(page)?;
            let mask: PageMask = std::array::from_fn(|line| ours[line] & theirs[line]);
            (mask != [0; _]).then(|| (page, Box::new(mask)))
        });
        Self(both.collect())
    }

    /// What lies in some whole pages, counted from their start.
    pub fn part(&self, start: u64, bytes: u64) -> Self {
        let within = self.pages().filter(|(page, _)| (start..start + bytes).contains(page));
        Self(within.map(|(page, mask)| (page - start, Box::new(*mask))).collect())
    }

    pub fn first(&self) -> Option<u64> {
        let (page, mask) = self.pages().min_by_key(|&(page, _)| page)?;
        let line = mask.iter().position(|&line| line != 0)?;
        Some(page + line as u64 * LINE_BYTES + u64::from(mask[line].trailing_zeros()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn page(&self, address: u64) -> Option<&PageMask> {
        self.0.get(&address).map(Box::as_ref)
    }

    /// Each page that has a byte in the set, in no order.
    pub fn pages(&self) -> impl ExactSizeIterator<Item = (u64, &PageMask)> {
        self.0.iter().map(|(&page, mask)| (page, &**mask))
    }
}

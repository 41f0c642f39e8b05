//! Commands or state that are being gathered, and the addresses in them.

use crate::chip::{AddressSpace, Chip};
use crate::command::{Layout, LayoutError};
use crate::gem::{Relocation, Span};

/// Suits surface states, binding tables, descriptors and CURBE data on every generation.
const ALIGNMENT: usize = 64;

pub struct Heap {
    chip: Chip,
    /// Where it goes when the batch is submitted.
    pub memory: Span,
    pub dwords: Vec<u32>,
    /// If the kernel moves buffers: each dword that holds an offset into one, and that buffer.
    references: Vec<(usize, Span)>,
}

impl Heap {
    pub fn new(chip: Chip, memory: Span) -> Self {
        Self { chip, memory, dwords: Vec::new(), references: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.dwords.clear();
        self.references.clear();
    }

    pub fn bytes(&self) -> u32 {
        size_of_val(&self.dwords[..]) as u32
    }

    pub fn room(&self) -> u32 {
        self.memory.bytes() as u32 - self.bytes()
    }

    /// Pads the heap for a new structure, and gives its offset.
    pub fn align(&mut self) -> u32 {
        self.dwords.resize(self.dwords.len().next_multiple_of(ALIGNMENT / 4), 0);
        self.bytes()
    }

    /// `pointers` names each field that holds a span's [`Span::location`].
    pub fn append<'a, L: Layout>(
        &mut self,
        layout: &L,
        pointers: impl IntoIterator<Item = (&'a str, &'a Span)>,
    ) -> Result<(), LayoutError> {
        let (start, generation) = (self.dwords.len(), self.chip.generation());
        layout.pack(generation, &mut self.dwords)?;
        if self.chip.facts().address_space == AddressSpace::Aliasing {
            for (name, span) in pointers {
                let field = L::FIELDS.iter().find(|field| field.name == name);
                let dword = field.expect("the layout has that field").on(generation).first_dword();
                self.references.push((start + dword, span.clone()));
            }
        }
        Ok(())
    }

    /// Writes the heap to its memory, and adds what the kernel must correct there to `relocations`.
    ///
    /// # Safety
    /// Nothing else may be using the memory.
    pub unsafe fn store(&self, relocations: &mut Vec<Relocation>) {
        // SAFETY: the caller's contract.
        unsafe { self.memory.write(0, &self.dwords) };
        relocations.extend(self.references.iter().map(|(dword, target)| Relocation {
            place: self.memory.part(4 * *dword as u64, 4),
            target: target.buffer().clone(),
            delta: self.dwords[*dword],
        }));
    }
}

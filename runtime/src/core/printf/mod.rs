//! Turns the records that a kernel's `printf` wrote into text on the standard output.
//!
//! No format goes to the C library, so none can make the host read or write memory, and the text
//! does not depend on the application's locale or rounding mode.

mod conversion;
mod float;
#[cfg(test)]
mod tests;

use cruller_gen::batch::Printed;
use cruller_gen::program::printf::Shape;

use conversion::Conversion;

unsafe extern "C" {
    static mut stdout: *mut libc::FILE;
}

/// Writes to C's stream, so as to follow what the application has printed but not flushed.
pub fn print(printed: &Printed) {
    // SAFETY: the stream is the C library's own, and the length is the text's.
    for_each_text(printed, |text| unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
    });
    // SAFETY: as above.
    unsafe { libc::fflush(stdout) };
}

/// Gives the text of each call in turn. A stray write in the kernel may have spoiled any record.
fn for_each_text(printed: &Printed, mut take: impl FnMut(&[u8])) {
    let (mut records, mut text) = (&printed.records[..], Vec::new());
    while let Some(length @ 1..) = records.first().copied()
        && let Some(record) = records.split_off(..length as usize)
    {
        text.clear();
        format(Arguments { dwords: &record[1..], printed }, &mut text);
        take(&text);
    }
}

/// The arguments of one call that are yet to be used.
struct Arguments<'a> {
    dwords: &'a [u32],
    printed: &'a Printed,
}

struct Argument {
    shape: Shape,
    lanes: Vec<u64>,
}

impl Argument {
    fn as_integer(&self) -> Option<u64> {
        if let (&[value], false) = (&self.lanes[..], self.shape.is_float) {
            Some(value)
        } else {
            None
        }
    }
}

impl<'a> Arguments<'a> {
    fn next(&mut self) -> Option<Argument> {
        let shape = Shape::unpack(*self.dwords.split_off_first()?)?;
        let dwords = self.dwords.split_off(..usize::from(shape.lanes) * shape.lane_dwords())?;
        let join = |lane: &[u32]| lane.iter().rfold(0, |high, &low| high << 32 | u64::from(low));
        Some(Argument { shape, lanes: dwords.chunks(shape.lane_dwords()).map(join).collect() })
    }

    /// The string at an address among the program's constants.
    fn string(&self, address: u64) -> Option<&'a [u8]> {
        let offset = usize::try_from(address.checked_sub(self.printed.data_address)?).ok()?;
        self.printed.data.get(offset..)?.split(|&byte| byte == 0).next()
    }
}

fn format(mut arguments: Arguments, text: &mut Vec<u8>) {
    let format = arguments.next().and_then(|format| arguments.string(format.as_integer()?));
    let mut rest = format.unwrap_or(b"(the format of this printf is not a literal)\n");
    while let Some(percent) = rest.iter().position(|&byte| byte == b'%') {
        text.extend(&rest[..percent]);
        let start = &rest[percent..];
        rest = &start[1..];
        let converted = Conversion::parse(&mut rest, &mut arguments)
            .and_then(|conversion| conversion.apply(&mut arguments));
        // What the specification leaves undefined is shown as it was written.
        text.extend(converted.as_deref().unwrap_or(&start[..start.len() - rest.len()]));
    }
    text.extend(rest);
}

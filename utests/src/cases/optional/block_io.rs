//! Intel's block reads and writes. Element `k` of a lane is number `k * lanes + lane` of the block.

use opencl_sys::*;

use super::prelude::*;

/// The suffix of the functions' names, the type, and its size.
type Element = (&'static str, &'static str, usize);

const UCHAR: Element = ("_uc", "uchar", 1);
const USHORT: Element = ("_us", "ushort", 2);
const UINT: Element = ("_ui", "uint", 4);
const PLAIN: Element = ("", "uint", 4);
const ULONG: Element = ("_ul", "ulong", 8);

const NO_MEDIA_BLOCKS: &str = "Intel's driver uses media-block messages, which the simulator lacks";

/// Of the image, in bytes and rows. A buffer has as many bytes.
const SIZE: [usize; 2] = [144, 40];
const BYTES: usize = SIZE[0] * SIZE[1];
/// The room for what one lane reads or writes.
const SLOT: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    Buffer,
    Image,
    /// A rectangle of an image, in elements and rows.
    Media(usize, usize),
}

#[derive(Clone, Copy, Debug)]
struct Block {
    element: Element,
    /// Elements for each lane.
    count: usize,
    lanes: usize,
    place: Place,
}

impl Block {
    /// Reads a block into `lanes`, and writes the one that `lanes` held before.
    fn source(self, name: usize) -> String {
        let Self { element: (suffix, scalar, _), count, lanes, place } = self;
        let count = if count == 1 { String::new() } else { count.to_string() };
        let images = "read_only image2d_t from, write_only image2d_t to".to_owned();
        let (family, parameters, read, write) = match place {
            Place::Buffer => {
                let at = format!("at.x / sizeof({scalar})");
                let pointers = format!("global const {scalar} *from, global {scalar} *to");
                ("block", pointers, format!("from + {at}"), format!("to + {at}, old"))
            }
            Place::Image => ("block", images, "from, at".into(), "to, at, old".into()),
            Place::Media(width, rows) => {
                let block = format!("at, {width}, {rows}");
                ("media_block", images, format!("{block}, from"), format!("{block}, old, to"))
            }
        };
        format!(
            "__attribute__((intel_reqd_sub_group_size({lanes})))
            kernel void k{name}(global uchar *lanes, int2 at, {parameters}) {{
                global {scalar}{count} *own = (global void *)(lanes + {SLOT} * get_global_id(0));
                {scalar}{count} old = *own;
                *own = intel_sub_group_{family}_read{suffix}{count}({read});
                intel_sub_group_{family}_write{suffix}{count}({write});
            }}\n"
        )
    }

    /// Each byte of the block: where the lanes hold it, and its column and row.
    fn bytes(self, [x, y]: [i32; 2]) -> impl Iterator<Item = (usize, [i32; 2])> {
        let (size, all) = (self.element.2, self.lanes * self.count);
        let (width, rows) = match self.place {
            Place::Buffer => (all, 1),
            Place::Image => (self.lanes, self.count),
            Place::Media(width, rows) => (width, rows),
        };
        (0..size * all.min(width * rows)).map(move |byte| {
            let (nth, part) = (byte / size, byte % size);
            let held = nth % self.lanes * SLOT + nth / self.lanes * size + part;
            (held, [x + (nth % width * size + part) as i32, y + (nth / width) as i32])
        })
    }

    fn check(self, gpu: &Gpu, kernel: &Kernel, corner: [i32; 2]) -> Outcome {
        let (contents, given) = (random::<u8>(1, BYTES), random::<u8>(2, SLOT * self.lanes));
        let (lanes, range) = (gpu.input(&given)?, Range::new([self.lanes]).local([self.lanes]));
        // Beyond the edge, only texels of an element's size or less are defined.
        let (format, texel) = match self.element.2 {
            1 => ((CL_R, CL_UNSIGNED_INT8), 1),
            2 => ((CL_R, CL_HALF_FLOAT), 2),
            _ => ((CL_RGBA, CL_UNORM_INT8), 4),
        };
        let (written, [width, rows]) = if self.place == Place::Buffer {
            let (from, to) = (gpu.input(&contents)?, gpu.input(&contents)?);
            gpu.run(kernel, range, &[&lanes, &corner, &from, &to])?;
            (gpu.read(&to)?, [BYTES as i32, 1])
        } else {
            let shape = Shape(CL_MEM_OBJECT_IMAGE2D, [SIZE[0] / texel, SIZE[1], 1]);
            let [from, to] = [(); 2].map(|()| Image::copy_of(gpu, format, shape, &contents));
            let to = to?;
            gpu.run(kernel, range, &[&lanes, &corner, &from?, &to])?;
            (gpu.queue.read_image(&to, shape.all())?, SIZE.map(|side| side as i32))
        };
        let (held, texel) = (gpu.read(&lanes)?, texel as i32);
        let (mut got, mut want, mut changed) = (Vec::new(), Vec::new(), contents.clone());
        for (slot, [x, y]) in self.bytes(corner) {
            let column = (x & -texel).clamp(0, width - texel) + (x & (texel - 1));
            let nearest = (y.clamp(0, rows - 1) * width + column) as usize;
            got.push(held[slot]);
            want.push(contents[nearest]);
            if column == x && (0..rows).contains(&y) {
                changed[nearest] = given[slot];
            }
        }
        check::same(&format!("{self:?} read at {corner:?}"), &got, &want)?;
        check::same(&format!("{self:?} written at {corner:?}"), &written, &changed)
    }
}

fn check_blocks(gpu: &Gpu, blocks: &[Block]) -> Outcome {
    let source: String =
        blocks.iter().enumerate().map(|(name, block)| block.source(name)).collect();
    blocks.iter().enumerate().try_for_each(|(name, block)| {
        let corners: &[[i32; 2]] = match (block.place, block.element) {
            (Place::Buffer, _) => &[[0, 0], [48, 0]],
            (_, ULONG) => &[[8, 5]],
            _ => &[[12, 5], [-4, -1], [140, 39]],
        };
        let kernel = gpu.kernel(&source, &format!("k{name}"))?;
        corners.iter().try_for_each(|&corner| block.check(gpu, &kernel, corner))
    })
}

fn blocks(gpu: &Gpu, place: Place, element: Element, counts: &[usize]) -> Outcome {
    let block = |(&count, lanes)| Block { element, count, lanes, place };
    let blocks: Vec<_> = counts.iter().zip([8, 16].into_iter().cycle()).map(block).collect();
    check_blocks(gpu, &blocks)
}

macro_rules! block_cases {
    ($($buffers:ident, $images:ident: $element:ident $counts:tt, $extension:literal;)*) => {$(
        case!($buffers = |gpu| blocks(gpu, Place::Buffer, $element, &$counts), needs: $extension);
        case!($images = |gpu| blocks(gpu, Place::Image, $element, &$counts), needs: $extension, issue: NO_MEDIA_BLOCKS);
    )*};
}

block_cases! {
    intel_buffer_blocks, intel_image_blocks: PLAIN [1, 2, 4, 8], "cl_intel_subgroups";
    intel_char_buffer_blocks, intel_char_image_blocks: UCHAR [1, 2, 8, 4, 16], "cl_intel_subgroups_char";
    intel_short_buffer_blocks, intel_short_image_blocks: USHORT [2, 1, 8, 4], "cl_intel_subgroups_short";
    intel_long_buffer_blocks, intel_long_image_blocks: ULONG [1, 2, 4, 8], "cl_intel_subgroups_long";
}

case!(intel_media_blocks, needs: "cl_intel_media_block_io", issue: NO_MEDIA_BLOCKS);
fn intel_media_blocks(gpu: &Gpu) -> Outcome {
    let shapes = [
        (UINT, 1, 16, 1, 16),
        (UINT, 4, 8, 8, 4),
        (UINT, 2, 16, 3, 7),
        (USHORT, 8, 8, 4, 16),
        (USHORT, 16, 8, 16, 8),
        (UCHAR, 1, 16, 4, 4),
        (UCHAR, 16, 16, 20, 8),
    ];
    let blocks = shapes.map(|(element, count, lanes, width, rows)| Block {
        element,
        count,
        lanes,
        place: Place::Media(width, rows),
    });
    check_blocks(gpu, &blocks)
}

//! The CTS's image suites, with `small_images`. A case is one of a suite's tests, narrowed to one
//! format, or to one channel type where the suite cannot choose the channel order.

use cruller_gen::chip::Chip;

use super::{Folders, Lister, Listing, Suite, Verdict, cts};
use crate::error::Error;

const fn suite(name: &'static str, cases: Lister) -> Suite {
    let known = include_str!("../../known/images.ron");
    Suite { chips: &[Chip::Skl], flags: "small_images", cases, judge, known, ..cts::suite(name) }
}

pub const KERNELS: Suite = suite("image-kernels", |suite, folders, _| {
    let extensions = EXTENSION_TESTS.map(|test| case(&[test]));
    cts::cases(folders, STREAMS, suite.flags, by_format(&SHAPES).chain(extensions))
});
pub const LOADS: Suite = suite("image-loads", |suite, folders, _| {
    let after_writes = SHAPES.map(|shape| case(&[shape, "CL_R", "CL_UNORM_INT8", "read_write"]));
    let cases = by_format(&SHAPES).chain(after_writes);
    cts::cases(folders, "images/samplerlessReads/test_samplerless_reads", suite.flags, cases)
});
pub const METHODS: Suite = suite("image-methods", |suite, folders, _| {
    cts::cases(
        folders,
        "images/kernel_image_methods/test_kernel_image_methods",
        suite.flags,
        by_type(),
    )
});
pub const TRANSFERS: Suite = suite("image-transfer", |suite, folders, _| {
    cts::cases(folders, "images/clReadWriteImage/test_cl_read_write_images", suite.flags, by_type())
});
pub const COPIES: Suite = suite("image-copy", |suite, folders, _| {
    let cases = by_format(&SHAPES).chain(by_format(&PAIRS));
    cts::cases(folders, "images/clCopyImage/test_cl_copy_images", suite.flags, cases)
});
pub const FILLS: Suite = suite("image-fill", |suite, folders, _| {
    cts::cases(folders, "images/clFillImage/test_cl_fill_images", suite.flags, by_format(&SHAPES))
});
pub const QUERIES: Suite = suite("image-info", |suite, folders, _| {
    cts::cases(folders, "images/clGetInfo/test_cl_get_info", suite.flags, by_type())
});
/// What `small_images` leaves out, on one format: mip levels, samplers declared in the kernel,
/// and images of many tiles or made from buffers.
pub const OPTIONS: Suite = Suite {
    chips: &[Chip::Bdw, Chip::Skl, Chip::Icl],
    flags: "",
    ..suite("image-options", options)
};

fn options(suite: &Suite, folders: &Folders, _: Chip) -> Result<Listing, Error> {
    let options: [&[&str]; 3] = [
        &["test_mipmaps", "CL_FILTER_NEAREST", "CL_ADDRESS_CLAMP"],
        &["local_samplers", "CL_FILTER_LINEAR", "CL_ADDRESS_MIRRORED_REPEAT"],
        &["use_pitches", "CL_FILTER_LINEAR", "CL_ADDRESS_CLAMP"],
    ];
    let cases = SHAPES.into_iter().flat_map(|shape| {
        options.map(|words| {
            let arguments = [&[shape, "CL_RGBA", "CL_UNORM_INT16"], words].concat();
            (format!("{shape}-{}", words[0]), arguments.into_iter().map(String::from).collect())
        })
    });
    cts::cases(folders, STREAMS, suite.flags, cases)
}

const STREAMS: &str = "images/kernel_read_write/test_image_streams";
const SHAPES: [&str; 5] = ["1D", "2D", "3D", "1Darray", "2Darray"];
const PAIRS: [&str; 6] =
    ["2Dto3D", "3Dto2D", "2Darrayto2D", "2Dto2Darray", "2Darrayto3D", "3Dto2Darray"];
const EXTENSION_TESTS: [&str; 12] = [
    "cl_image_requirements_size_ext_negative",
    "cl_image_requirements_size_ext_consistency",
    "clGetImageRequirementsInfoEXT_negative",
    "cl_image_requirements_max_val_ext_negative",
    "cl_image_requirements_max_val_ext_positive",
    "image2d_from_buffer_positive",
    "memInfo_image_from_buffer_positive",
    "imageInfo_image_from_buffer_positive",
    "image_from_buffer_alignment_negative",
    "image_from_small_buffer_negative",
    "image_from_buffer_fill_positive",
    "image_from_buffer_read_positive",
];

const TYPES: [&str; 12] = [
    "CL_UNORM_INT8",
    "CL_UNORM_INT16",
    "CL_FLOAT",
    "CL_HALF_FLOAT",
    "CL_SNORM_INT8",
    "CL_SNORM_INT16",
    "CL_SIGNED_INT8",
    "CL_SIGNED_INT16",
    "CL_SIGNED_INT32",
    "CL_UNSIGNED_INT8",
    "CL_UNSIGNED_INT16",
    "CL_UNSIGNED_INT32",
];

/// The standard channel orders that Intel's driver offers, and which of [`TYPES`] each takes.
const ORDERS: [(&str, std::ops::Range<usize>); 10] = [
    ("CL_R", 0..12),
    ("CL_RG", 0..12),
    ("CL_RGBA", 0..12),
    ("CL_A", 0..4),
    ("CL_INTENSITY", 0..4),
    ("CL_LUMINANCE", 0..4),
    ("CL_BGRA", 0..1),
    ("CL_sRGBA", 0..1),
    ("CL_sBGRA", 0..1),
    ("CL_DEPTH", 1..3),
];

fn case(words: &[&str]) -> (String, Vec<String>) {
    let arguments = words.iter().map(|&word| word.into()).collect();
    (words.join("-").replace("CL_", ""), arguments)
}

fn by_type() -> impl Iterator<Item = (String, Vec<String>)> {
    SHAPES.into_iter().flat_map(|shape| TYPES.map(|kind| case(&[shape, kind])))
}

fn by_format(tests: &'static [&str]) -> impl Iterator<Item = (String, Vec<String>)> {
    tests.iter().flat_map(|&test| {
        let has_depth = !test.contains("1D") && !test.contains("3D");
        let orders = ORDERS.into_iter().filter(move |(order, _)| has_depth || *order != "CL_DEPTH");
        orders.flat_map(move |(order, kinds)| {
            TYPES[kinds].iter().map(move |kind| case(&[test, order, kind]))
        })
    })
}

/// A test that finds no format to try reports a pass, but names none.
fn judge(output: &str, succeeded: bool) -> Verdict {
    match cts::judge(output, succeeded) {
        Verdict::Pass if !output.contains("\n[CL_") => Verdict::Skip,
        verdict => verdict,
    }
}

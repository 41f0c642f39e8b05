//! The C library is the reference for what C defines.

use std::ffi::CString;

use super::*;

const DATA_ADDRESS: u64 = 0x7_0000_1000;

fn argument(is_float: bool, bits: u8, lanes: &[u64]) -> Vec<u32> {
    let shape = Shape { is_float, bits, lanes: lanes.len() as u8 };
    let split =
        |&lane: &u64| [lane as u32, (lane >> 32) as u32].into_iter().take(shape.lane_dwords());
    [shape.pack()].into_iter().chain(lanes.iter().flat_map(split)).collect()
}

fn int(value: i32) -> Vec<u32> {
    argument(false, 32, &[value.cast_unsigned().into()])
}

fn long(value: u64) -> Vec<u32> {
    argument(false, 64, &[value])
}

fn double(value: f64) -> Vec<u32> {
    argument(true, 64, &[value.to_bits()])
}

fn record(arguments: &[Vec<u32>]) -> Vec<u32> {
    let body = [long(DATA_ADDRESS), arguments.concat()].concat();
    [vec![body.len() as u32 + 1], body].concat()
}

fn text_of(data: &str, records: Vec<u32>) -> String {
    let printed =
        Printed { records, is_incomplete: false, data: data.into(), data_address: DATA_ADDRESS };
    let mut all = Vec::new();
    for_each_text(&printed, |text| all.extend(text));
    String::from_utf8_lossy(&all).into_owned()
}

fn ours(format: &str, arguments: &[Vec<u32>]) -> String {
    text_of(format, record(arguments))
}

macro_rules! theirs {
    ($format:expr, $value:expr) => {{
        let (format, mut text) = (CString::new(&**$format).unwrap(), [0_u8; 512]);
        // SAFETY: the format takes one argument of this type, and the size is the buffer's.
        let length = unsafe {
            libc::snprintf(text.as_mut_ptr().cast(), text.len(), format.as_ptr(), $value)
        };
        String::from_utf8(text[..length as usize].into()).unwrap()
    }};
}

/// Each ending after every set of flags, with and without a width, at several precisions.
fn formats(endings: &str) -> Vec<String> {
    let mut formats = Vec::new();
    for set in 0..32 {
        let flags: String = (0..)
            .zip("#+0 -".chars())
            .filter(|(bit, _)| set >> bit & 1 != 0)
            .map(|f| f.1)
            .collect();
        for field in ["", "14", ".", ".1", "9.3", "30.17"] {
            formats.extend(endings.split(' ').map(|ending| format!("%{flags}{field}{ending}")));
        }
    }
    formats
}

#[test]
fn integers_are_as_in_c() {
    for format in formats("d i o u x X hhd hhx hd hu") {
        for value in [0, 1, -1, 8, 200, 0x1_8000, i32::MIN, i32::MAX] {
            assert_eq!(ours(&format, &[int(value)]), theirs!(&format, value), "{format}");
        }
    }
    for format in formats("ld lo lu lX") {
        for value in [0, 1 << 63, u64::MAX, 0x1234_5678_9abc] {
            assert_eq!(ours(&format, &[long(value)]), theirs!(&format, value), "{format}");
        }
    }
}

#[test]
fn floats_are_as_in_c() {
    let ties = [0.5, 1.5, 2.5, 25.0, 0.125, 1.03125, 1.09375, 1.96875];
    let edges = [0.0, -0.0, 5e-324, f64::MIN_POSITIVE, f64::MAX, f64::NEG_INFINITY, f64::NAN];
    let others = [1.0, -0.1, 1e-4, 9.9999e-5, 100000.0, 1234567.0, 1e100];
    for format in formats("f F e E g G a A") {
        for &value in ties.iter().chain(&edges).chain(&others) {
            assert_eq!(ours(&format, &[double(value)]), theirs!(&format, value), "{format}");
        }
    }
}

#[test]
fn each_lane_of_a_vector_is_a_field() {
    let singles = [1.5_f32, -1e-45, -0.0].map(|value| value.to_bits().into());
    assert_eq!(ours("%5.2v3hlg", &[argument(true, 32, &singles)]), "  1.5,-1.4e-45,   -0");
    assert_eq!(ours("%+v2hhd", &[argument(false, 8, &[0xff, 7])]), "-1,+7");
    assert_eq!(ours("%v2x", &[argument(false, 64, &[1 << 40, 10])]), "10000000000,a");
}

#[test]
fn a_string_is_never_a_format() {
    let data = "[%-6s|%.2s|%s|%s|%c]\0%n%s";
    let (string, stray) = (long(DATA_ADDRESS + 21), long(DATA_ADDRESS + 26));
    let text = ours(data, &[string.clone(), string, long(0), stray, int(0x125)]);
    assert_eq!(text, "[%n%s  |%n|(null)|(not a literal)|%]");
}

#[test]
fn what_is_undefined_is_shown_as_written() {
    let sevens = vec![int(7); 2];
    for conversion in ["%n", "%f", "%v2d", "%99999999999d", "%.40000d", "%q"] {
        assert_eq!(ours(&format!("{conversion} %d"), &sevens), format!("{conversion} 7"));
    }
    assert_eq!(ours("100%, %d%% %d %d %", &sevens), "100%, 7% 7 %d %");
    assert_eq!(ours("%d", &[double(1.0)]), "%d");
}

#[test]
fn common_departures_from_opencl_mean_what_they_do_in_c() {
    let arguments = [long(1 << 32 | 5), int(-2), long(1 << 32), int(-3), int(9), double(0.5)];
    assert_eq!(ours("%d %ld %zu %*d|%lf", &arguments), "5 -2 4294967296 9  |0.500000");
}

#[test]
fn a_spoiled_record_leaves_the_earlier_ones() {
    let good = record(&[int(3), double(1.0)]);
    for place in 0..good.len() {
        for stray in [0, 1, 3, 0x4010, 0x1_0101, u32::MAX] {
            let mut spoiled = good.clone();
            spoiled[place] = stray;
            assert!(text_of("%d %g;", [&good[..], &spoiled].concat()).starts_with("3 1;"));
        }
    }
}

//! The program behind `./x demo`.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use crate::support::*;

fn pixels(path: &Path) -> Vec<u8> {
    let mut reader =
        png::Decoder::new(BufReader::new(File::open(path).unwrap())).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut pixels).unwrap();
    assert_eq!((frame.width, frame.height), (204, 127));
    pixels
}

#[test]
fn the_demo_multiplies_at_simd16_and_draws_what_pocl_draws() {
    let folder = tempfile::tempdir().unwrap();
    let (ours, reference) = (folder.path().join("ours.png"), folder.path().join("pocl.png"));
    let run = simulate(built("cruller-demo"), &["--width=204", ours.to_str().unwrap()]);
    assert_contains(&run.stdout, "Device:  Intel(R) ");
    assert_contains(&run.stdout, "at SIMD32, verified on the host");
    let [.., sgemm, _picture] = &run.launches[..] else { panic!("two kernels should have run") };
    assert_eq!([&sgemm["simd"], &sgemm["threads"]], [32, 128 * 128 / 32]);

    on_pocl("cruller-demo").arg("--width=204").arg(&reference).succeeds();
    let (ours, reference) = (pixels(&ours), pixels(&reference));
    assert!(
        reference.iter().any(|&level| level < 50) && reference.iter().any(|&level| level > 240)
    );
    // Native functions differ in their last bits, which can tip a ray that grazes an edge.
    let unlike = ours.iter().zip(&reference).filter(|(a, b)| a.abs_diff(**b) > 2).count();
    assert!(unlike < ours.len() / 1000, "{unlike} of {} levels differ", ours.len());
}

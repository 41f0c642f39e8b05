//! `cruller-demo`: an ordinary OpenCL program, which multiplies matrices and renders a picture.

use std::error::Error;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use crate::cl::{Gpu, Range};
use crate::sgemm;
use clap::Parser;
use opencl_sys::*;

const PICTURE: &str = include_str!("../kernels/picture.cl");
const MATRIX_SIZE: usize = 128;
const TILE: usize = 8;

/// Multiplies matrices and renders a picture on the first OpenCL device.
#[derive(Parser)]
#[command(name = "cruller-demo")]
struct Options {
    /// The PNG file to write
    picture: PathBuf,
    /// The picture's width in pixels
    #[arg(long, default_value_t = 960, value_parser = clap::value_parser!(u32).range(8..=8192))]
    width: u32,
}

fn render(gpu: &Gpu, width: u32, height: u32) -> Result<Vec<u8>, Box<dyn Error>> {
    let size = [width as usize, height as usize];
    let pixels = gpu.output::<u8>(3 * size[0] * size[1])?;
    let range = Range::new(size.map(|side| side.next_multiple_of(TILE))).local([TILE, TILE]);
    gpu.run(&gpu.kernel(PICTURE, "render")?, range, &[&pixels, &width, &height])?;

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&gpu.read(&pixels)?)?;
    writer.finish()?;
    Ok(file)
}

fn run(Options { picture, width }: Options) -> Result<(), Box<dyn Error>> {
    let gpu = Gpu::open()?;
    let units: u32 = gpu.info(CL_DEVICE_MAX_COMPUTE_UNITS)?.value()?;
    println!("Device:  {}, {units} compute units", gpu.info(CL_DEVICE_NAME)?.text());
    println!("Driver:  {}", gpu.info(CL_DEVICE_VERSION)?.text());

    let n = MATRIX_SIZE;
    let error = sgemm::verify(&gpu, n, n, n)?;
    // On Gen, the preferred multiple is the number of work-items in a hardware thread.
    let lanes: usize =
        sgemm::kernel(&gpu)?.group_info(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)?.value()?;
    println!(
        "SGEMM:   {n} x {n} x {n} at SIMD{lanes}, verified on the host (largest error {error:.1e})"
    );

    let height = width * 5 / 8;
    fs::write(&picture, render(&gpu, width, height)?)
        .map_err(|error| format!("cannot write {}: {error}", picture.display()))?;
    println!("Picture: {width} x {height}, ray-marched by a kernel, in {}", picture.display());
    Ok(())
}

pub fn main() -> ExitCode {
    match run(Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("cruller-demo: {error}");
            ExitCode::FAILURE
        }
    }
}

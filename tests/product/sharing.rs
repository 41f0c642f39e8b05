//! Sharing memory with a dma-buf's exporter, Intel's media driver and Mesa.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use cruller_gen::simulator;
use tempfile::TempDir;

use crate::support::*;

struct Client {
    path: PathBuf,
    _folder: TempDir,
}

impl Client {
    fn new(name: &str, options: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = compile_client(folder.path(), name, options);
        Self { path, _folder: folder }
    }

    fn dma_buf() -> Self {
        Self::new("sharing_dma_buf", &["-lOpenCL"])
    }

    fn va() -> Self {
        Self::new("sharing_va", &["-lOpenCL", "-lva", "-lva-drm"])
    }

    fn gl() -> Self {
        Self::new("sharing_gl", &["-lOpenCL", "-lEGL", "-lGL"])
    }

    /// `machine` is a chip, and any more options for `cruller run`.
    fn play(&self, machine: &str, scenario: &str) -> Command {
        let mut command = cruller(&["run", "--strict", "--sim"]);
        command.args(machine.split(' ')).arg("--").arg(&self.path).arg(scenario);
        command
    }
}

#[test]
fn imported_buffers_and_images_hold_the_exporters_bytes() {
    let client = Client::dma_buf();
    for machine in ["ivb", "byt", "hsw", "hsw --inject swizzle", "bdw", "chv", "skl", "glk", "icl"]
    {
        for scenario in ["buffers", "images"] {
            client.play(machine, scenario).env(simulator::NO_EXCUSES, "1").succeeds();
        }
    }
}

#[test]
fn acquiring_waits_for_the_exporter() {
    let client = Client::dma_buf();
    for machine in ["skl", "glk"] {
        client.play(machine, "acquiring_waits_for_the_exporter").succeeds();
    }
}

#[test]
fn imports_leak_nothing_and_bad_ones_are_refused() {
    let client = Client::dma_buf();
    for machine in ["hsw", "glk"] {
        client.play(machine, "imports_leak_nothing_and_outlive_the_exporter").succeeds();
        client.play(machine, "refusals").succeeds();
    }
}

#[test]
fn a_binary_of_format_5_still_runs() {
    let binary = File::open(source("tests/clients/invert_skl_format_5.bin")).unwrap();
    Client::dma_buf().play("skl", "a_binary_of_format_5_still_runs").stdin(binary).succeeds();
}

#[test]
fn the_media_drivers_surfaces_are_shared() {
    let client = Client::va();
    for machine in ["kbl", "glk"] {
        for scenario in [
            "planes",
            "a_callback_may_release",
            "an_application_may_synchronise_for_itself",
            "refusals",
        ] {
            client.play(machine, scenario).succeeds();
        }
    }
    client.play("hsw,kbl", "only_the_displays_device_shares").succeeds();
}

struct Filtered {
    frames: Vec<u8>,
    traced_calls: Vec<String>,
    threads_of_launches: Vec<u64>,
}

fn ffmpeg(chip: &str, devices: &str, frames: usize, graph: &str) -> Filtered {
    let folder = tempfile::tempdir().unwrap();
    let input = format!("-f lavfi -i testsrc2=size=322x202 -frames {frames}");
    let printed = cruller(&["run", "--sim", chip, "--strict", "--stats", "stats", "--", "ffmpeg"])
        .args(
            format!("-v error {devices} {input} -vf {graph},format=nv12 -f rawvideo frames")
                .split(' '),
        )
        .env("LD_PRELOAD", compile_client(folder.path(), "copy_trace", &["-shared", "-fPIC"]))
        .current_dir(&folder)
        .exits_with(0);
    let calls = printed.stderr.lines().filter_map(|line| line.strip_prefix("traced "));
    let stats = fs::read_to_string(folder.path().join("stats")).unwrap();
    let launches =
        stats.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    Filtered {
        frames: fs::read(folder.path().join("frames")).unwrap(),
        traced_calls: calls.map(Into::into).collect(),
        threads_of_launches: launches.map(|launch| launch["threads"].as_u64().unwrap()).collect(),
    }
}

/// Runs an OpenCL filter on frames that ffmpeg copies, and then on VA-API's surfaces.
fn assert_sharing_saves_the_copies(frames: usize, source: &str, filter: &str) {
    const ALONE: &str = "-init_hw_device opencl=ocl:0.0 -filter_hw_device ocl";
    const WITH_VA: &str = "-init_hw_device vaapi=va:/dev/dri/renderD128 -init_hw_device opencl=ocl@va -filter_hw_device va";
    let mapped = format!(
        "hwmap=derive_device=opencl,{filter},hwmap=derive_device=vaapi:reverse=1,format=vaapi"
    );
    for chip in ["kbl", "glk"] {
        let copied = ffmpeg(chip, ALONE, frames, &format!("{source},hwupload,{filter},hwdownload"));
        assert_eq!(copied.frames.len(), frames * 322 * 202 * 3 / 2);
        assert!(BTreeSet::from_iter(&copied.frames).len() > 100);
        assert!(copied.traced_calls.contains(&"clEnqueueWriteImage".into()));
        let shared =
            ffmpeg(chip, WITH_VA, frames, &format!("{source},hwupload,{mapped},hwdownload"));
        assert!(shared.frames == copied.frames, "{chip}: the frames differ");
        // The upload maps a surface. The download reads one into an image, and maps that.
        assert_eq!(
            shared.traced_calls,
            ["vaMapBuffer", "vaGetImage", "vaMapBuffer"].repeat(frames)
        );
        assert_eq!(shared.threads_of_launches, copied.threads_of_launches);
    }
}

/// From the second frame on, the filter's work-groups race over their measure of the scene.
#[test]
fn ffmpeg_tone_maps_a_shared_frame() {
    assert_sharing_saves_the_copies(
        1,
        "format=p010le,setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc",
        "tonemap_opencl=tonemap=hable:t=bt709:m=bt709:p=bt709:format=nv12",
    );
}

#[test]
fn ffmpeg_uses_shared_surfaces_again() {
    assert_sharing_saves_the_copies(6, "format=nv12", "erosion_opencl");
}

fn share_with_mesa(machine: &str, more: &[&str]) {
    let client = Client::gl();
    for scenario in [
        "a_buffer_and_a_texture",
        "kinds_of_texture",
        "formats",
        "a_renderbuffer",
        "another_context_of_the_group_is_awaited",
        "a_texture_of_an_egl_image",
        "fences",
        "refusals",
    ]
    .iter()
    .chain(more)
    {
        client.play(machine, scenario).env("LD_LIBRARY_PATH", newer_mesa()).succeeds();
    }
}

#[test]
fn crocus_shares_its_objects() {
    share_with_mesa("hsw", &["small_textures", "a_buffer_is_followed_when_it_moves"]);
    share_with_mesa("hsw --inject swizzle", &["small_textures"]);
}

#[test]
fn iris_shares_its_objects() {
    share_with_mesa("skl", &["layers_with_levels", "a_buffer_is_followed_when_it_moves"]);
    // Here iris would fill that buffer by drawing.
    share_with_mesa("glk", &["layers_with_levels"]);
}

#[test]
fn debians_own_mesa_is_refused() {
    Client::gl().play("skl", "an_old_mesa_is_refused").succeeds();
}

#[test]
fn neither_libva_nor_gl_is_loaded_until_it_is_used() {
    let mut run = cruller(&["run", "--sim", "skl", "--", "env", "LD_DEBUG=files"]);
    let loaded = run.arg(built("utest_run")).arg("vector_add").exits_with(0).stderr;
    assert_contains(&loaded, "libcruller.so");
    for library in ["libva", "libEGL", "libGL"] {
        assert!(!loaded.contains(library), "{library} was loaded");
    }
}

//! Intel's two VA-API drivers move and export frames on the strict simulator.

use std::process::Command;

use crate::support::*;

fn on(chip: &str, driver: &str) -> Command {
    let mut command = cruller(&["run", "--sim", chip, "--strict", "--"]);
    command.env("LIBVA_DRIVER_NAME", driver);
    command
}

#[test]
fn ffmpeg_uploads_and_downloads_frames_unchanged() {
    let digest = |mut ffmpeg: Command, filters: String| {
        ffmpeg.args(["-v", "error", "-f", "lavfi", "-i", "testsrc2=size=322x202", "-frames", "3"]);
        ffmpeg.args(["-vf", &filters, "-f", "md5", "-"]).succeeds()
    };
    for format in ["format=nv12", "format=p010le"] {
        let wanted = digest(command("ffmpeg"), format.into());
        assert_contains(&wanted, "MD5=");
        for chip in ["kbl", "glk"] {
            let mut ffmpeg = on(chip, "iHD");
            ffmpeg.args(["ffmpeg", "-vaapi_device", "/dev/dri/renderD128"]);
            let found = digest(ffmpeg, format!("{format},hwupload,hwdownload,{format}"));
            assert_eq!(found, wanted, "{chip}, {format}");
        }
    }
}

#[test]
fn an_exported_surface_holds_its_frame_in_tiles() {
    let folder = tempfile::tempdir().unwrap();
    let program = compile_client(folder.path(), "media_surface", &["-lva", "-lva-drm"]);
    for (chip, driver) in [("kbl", "iHD"), ("glk", "iHD"), ("byt", "i965"), ("hsw", "i965")] {
        for format in ["NV12", "P010"] {
            on(chip, driver).arg(&program).arg(format).succeeds();
        }
    }
}

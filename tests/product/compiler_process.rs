//! The compiler's side of its conversation with the driver.

use std::process::{Child, Command, Stdio};

use cruller_gen::chip::Chip;
use cruller_gen::compiler::{Job, Refusal, Reply, Request, Source, receive, send};

use crate::support::{Expect, built, command};

fn start() -> Child {
    let mut command = Command::new(built("cruller-compiler"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn ask(compiler: &mut Child, source: &str) {
    let request = Request {
        simd: None,
        chip: Chip::Skl,
        job: Job::Build(Source::named("test.cl", source)),
        options: Vec::new(),
        directory: "/".into(),
    };
    send(compiler.stdin.as_mut().unwrap(), &request).unwrap();
}

fn build(compiler: &mut Child, source: &str) -> Reply {
    ask(compiler, source);
    receive(compiler.stdout.as_mut().unwrap()).unwrap()
}

#[test]
fn it_serves_until_its_input_ends() {
    let mut compiler = start();
    assert_eq!(build(&mut compiler, "nonsense").outcome, Err(Refusal::BuildFailed));
    let reply = build(&mut compiler, "#include \"/dev/stdin\"\nkernel void k() {}");
    assert_eq!(reply.log, "");
    assert_eq!(reply.outcome.unwrap().executable().unwrap().kernels[0].signature.name, "k");
    assert!(compiler.wait().unwrap().success());
}

#[test]
fn it_gives_up_a_build_that_nobody_waits_for() {
    let folder = tempfile::tempdir().unwrap();
    let silent = folder.path().join("silent.h");
    command("mkfifo").arg(&silent).succeeds();
    let mut compiler = start();
    ask(&mut compiler, &format!("#include {silent:?}"));
    drop(compiler.stdout.take());
    assert_eq!(compiler.wait_with_output().unwrap().stderr, b"error: the build was abandoned\n");
}

#[test]
fn a_fatal_error_in_llvm_is_a_failed_build() {
    let mut compiler = start();
    let reply = build(&mut compiler, "#pragma clang __debug llvm_fatal_error");
    assert_eq!(reply.outcome, Err(Refusal::BuildFailed));
    assert!(reply.log.contains("internal compiler error"), "{}", reply.log);
    compiler.wait().unwrap();
}

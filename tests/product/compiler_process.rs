//! The compiler's side of its conversation with the driver.

use std::process::{Child, Command, Stdio};

use cruller_gen::chip::Chip;
use cruller_gen::compiler::{Job, Refusal, Reply, Request, Source, receive, send};

use crate::support::built;

fn start() -> Child {
    let mut command = Command::new(built("cruller-compiler"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
}

fn build(compiler: &mut Child, source: &str) -> Reply {
    let request = Request {
        simd: None,
        chip: Chip::Skl,
        job: Job::Build(Source::named("test.cl", source)),
        options: Vec::new(),
        directory: "/".into(),
    };
    send(compiler.stdin.as_mut().unwrap(), &request).unwrap();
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
fn a_fatal_error_in_llvm_is_a_failed_build() {
    let mut compiler = start();
    let reply = build(&mut compiler, "#pragma clang __debug llvm_fatal_error");
    assert_eq!(reply.outcome, Err(Refusal::BuildFailed));
    assert!(reply.log.contains("internal compiler error"), "{}", reply.log);
    compiler.wait().unwrap();
}

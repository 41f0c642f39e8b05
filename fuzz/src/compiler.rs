//! Running the compiler in the fuzzer's process.

use cruller_backend::process;
use cruller_gen::chip::Chip;
use cruller_gen::compiler::{Job, Request};

pub fn request(chip: Chip, job: Job, options: &[u8]) -> Request {
    Request { chip, job, simd: None, options: options.to_vec(), directory: crate::KERNELS.into() }
}

/// The compiler may refuse a request, but must not find fault with itself.
pub fn check(request: &Request) {
    let reply = process::guarded(|| process::build(request));
    let log = reply.expect("a thread starts").expect("the compiler does not panic").log;
    assert!(!log.contains("internal error") && !log.contains("invalid IR"), "{log}");
}

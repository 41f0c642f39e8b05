//! The program cache: the compiler's replies, kept on the disk.
//!
//! An entry is named after the compiler and the request. It lists what the build found at each path
//! that it tried, and is used only if all of that is still so. Any trouble is a miss.

mod settings;
mod store;

use cruller_gen::compiler::files::Survey;
use cruller_gen::compiler::{self, Identity, Reply, Request};
use cruller_gen::fork::PerProcess;

use store::Store;

static STORE: PerProcess<Result<Option<Store>, settings::BadSize>> = PerProcess::new();

/// Gives the stored reply to a request, or else the one from `ask`, which is stored if it can be.
pub fn reply(compiler: Option<Identity>, request: &Request, ask: impl FnOnce() -> Reply) -> Reply {
    let (store, compiler) = match (STORE.get_or(settings::from_environment), compiler) {
        (Ok(Some(store)), Some(compiler)) => (store, compiler),
        (Ok(_), _) => return ask(),
        (Err(mistake), _) => {
            let reply = ask();
            return Reply { log: format!("{}warning: {mistake}\n", reply.log), ..reply };
        }
    };
    let key = key(compiler, request);
    let is_current = |reply: &Reply| {
        let basis = reply.basis.as_ref();
        basis.is_some_and(|basis| Survey::new(&request.directory).confirms(&basis.files))
    };
    let stored = store.get(&key).ok().and_then(|bytes| compiler::receive(&bytes[..]).ok());
    stored.filter(is_current).unwrap_or_else(|| {
        let (reply, mut bytes) = (ask(), Vec::new());
        // The compiler may have been upgraded since this process identified it.
        if reply.basis.as_ref().is_some_and(|basis| basis.compiler == compiler) {
            _ = compiler::send(&mut bytes, &reply).and_then(|()| store.put(&key, &bytes));
        }
        reply
    })
}

fn key(compiler: Identity, request: &Request) -> blake3::Hash {
    // The directory matters only through the files that are found from it.
    let Request { chip, options, job, simd, directory: _ } = request;
    let mut hasher = blake3::Hasher::new();
    compiler::send(&mut hasher, &(compiler, chip, options, job, simd))
        .expect("a request can be encoded");
    hasher.finalize()
}

//! The devices' files in /dev and /sys. They hide those of any real GPU.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int};
use std::sync::LazyLock;

use cruller_gen::simulator::NodeFault;

use crate::config::Config;
use crate::kernel::REVISION;
use crate::timing::MHZ;

/// No other path is ours.
const PREFIXES: [&str; 4] = ["/dev/dri", "/sys/bus/pci", "/sys/class/drm", "/sys/dev/char"];

pub enum Entry {
    Node(&'static Config),
    Text(&'static str),
    Folder(Vec<String>),
}

#[derive(Default)]
struct Tree {
    roots: Vec<String>,
    nodes: BTreeMap<String, &'static Config>,
    texts: BTreeMap<String, String>,
    /// Symbolic links. Only `readlink` does not follow them.
    links: BTreeMap<String, String>,
}

static TREE: LazyLock<Tree> = LazyLock::new(|| {
    let mut tree = Tree::default();
    Config::all().iter().for_each(|config| tree.add(config));
    tree
});

pub fn render_minor(config: &Config) -> u32 {
    128 + config.index as u32
}

impl Tree {
    fn add(&mut self, config: &'static Config) {
        let (index, minor, pci_id) = (config.index, render_minor(config), config.pci_id());
        let slot = format!("0000:{index:02x}:02.0");
        let pci = format!("/sys/bus/pci/devices/{slot}");
        let card = format!("{pci}/drm/card{index}");
        let render = format!("{pci}/drm/renderD{minor}");
        let node = format!("/dev/dri/renderD{minor}");
        let number = format!("/sys/dev/char/226:{minor}");
        self.roots.extend(["/dev/dri", "/sys/class/drm", &pci, &number].map(String::from));
        let identity = format!("PCI_CLASS=30000\nPCI_ID=8086:{pci_id:04X}\nPCI_SLOT_NAME={slot}\n");
        if config.node_is(NodeFault::Missing) {
            self.texts.insert(format!("{pci}/uevent"), identity);
            return;
        }
        let links = [
            (format!("{pci}/subsystem"), "/sys/bus/pci"),
            (format!("/dev/dri/by-path/pci-{slot}-render"), &node),
            (format!("/sys/class/drm/card{index}"), &card),
            (format!("/sys/class/drm/renderD{minor}"), &render),
            (number, &render),
            (format!("{card}/device"), &pci),
            (format!("{render}/device"), &pci),
        ];
        self.links.extend(links.map(|(link, target)| (link, target.into())));
        self.texts.extend([
            (format!("{pci}/uevent"), format!("DRIVER={}\n{identity}", config.kernel_driver())),
            (
                format!("{render}/uevent"),
                format!("MAJOR=226\nMINOR={minor}\nDEVNAME=dri/renderD{minor}\n"),
            ),
            (format!("{pci}/subsystem_vendor"), "0x8086\n".into()),
            (format!("{pci}/subsystem_device"), format!("{pci_id:#06x}\n")),
            (format!("{pci}/vendor"), "0x8086\n".into()),
            (format!("{pci}/device"), format!("{pci_id:#06x}\n")),
            (format!("{pci}/revision"), format!("{REVISION:#04x}\n")),
            (format!("{card}/gt_max_freq_mhz"), format!("{MHZ}\n")),
        ]);
        self.nodes.insert(node, config);
    }
}

/// What follows `folder` in `path`: nothing, or a part that starts with a slash.
fn within<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    path.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The path as text, if it is ours.
///
/// # Safety
/// `path` is null or a C string.
pub unsafe fn claim<'a>(path: *const c_char) -> Option<&'a str> {
    // SAFETY: the caller's contract.
    let path = unsafe { CStr::from_ptr(path.as_ref()?) }.to_str().ok()?;
    // An allocator that opens its files in /proc and /sys must not be called back.
    PREFIXES.iter().find(|prefix| path.starts_with(*prefix))?;
    TREE.roots.iter().find_map(|root| within(path, root)).map(|_| path)
}

fn target(link: &str) -> Option<&'static str> {
    TREE.links.get(link).map(String::as_str)
}

/// The path with every link followed.
pub fn resolve(path: &str) -> String {
    path.split('/').filter(|name| !name.is_empty()).fold(String::new(), |folder, name| {
        let path = format!("{folder}/{name}");
        target(&path).map_or(path, String::from)
    })
}

/// Where the path's last part points, if it is a link.
pub fn read_link(path: &str) -> Option<&'static str> {
    let (folder, name) = path.rsplit_once('/')?;
    target(&format!("{}/{name}", resolve(folder)))
}

/// The entry at a path or an `errno`; `None` if the path is not ours.
///
/// # Safety
/// `path` is null or a C string.
pub unsafe fn find(path: *const c_char) -> Option<Result<Entry, c_int>> {
    // SAFETY: the caller's contract.
    let real = resolve(unsafe { claim(path) }?);
    if let Some(config) = TREE.nodes.get(&real) {
        return Some(Ok(Entry::Node(config)));
    }
    if let Some(text) = TREE.texts.get(&real) {
        return Some(Ok(Entry::Text(text)));
    }
    let paths = TREE.texts.keys().chain(TREE.links.keys()).chain(TREE.nodes.keys());
    let mut names: Vec<String> =
        paths.filter_map(|path| Some(within(path, &real)?.split('/').nth(1)?.into())).collect();
    names.sort();
    names.dedup();
    Some(if names.is_empty() { Err(libc::ENOENT) } else { Ok(Entry::Folder(names)) })
}

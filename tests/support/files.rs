//! Files in the sandbox's directory.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// The file as text, or nothing if it is missing.
pub fn read(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

pub fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    fs::write(path, content).unwrap();
}

/// Writes a file that can be executed.
pub fn script(path: &str, content: impl AsRef<[u8]>) {
    write(path, content);
    chmod(path, 0o755);
}

pub fn chmod(path: &str, mode: u32) {
    fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
}

/// Whether the name is there, even as a dangling link.
pub fn exists(path: &str) -> bool {
    fs::symlink_metadata(path).is_ok()
}

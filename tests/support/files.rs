//! Files in the sandbox's directory.

use std::fs;
use std::os::fd::AsRawFd;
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

/// Takes a lease, so that whoever opens or executes the file waits until the result is dropped.
pub fn hold_up_opening(path: &str) -> fs::File {
    let file = fs::File::open(path).unwrap();
    // With no owner, the lease's holder gets no SIGIO.
    for (command, value) in [(libc::F_SETLEASE, libc::F_WRLCK), (libc::F_SETOWN, 0)] {
        // SAFETY: neither command takes a pointer.
        let result = unsafe { libc::fcntl(file.as_raw_fd(), command, value) };
        assert_eq!(result, 0, "{}", std::io::Error::last_os_error());
    }
    file
}

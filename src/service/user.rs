//! `--user USER[:GROUP]`.

use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;

use nix::unistd::{Group, Uid, User as Account, getegid, geteuid};

use crate::sys::process;
use crate::sys::spawn::Credentials;

#[derive(Clone, Debug)]
pub struct User {
    /// `None` if an unprivileged lameduck is that user already.
    pub credentials: Option<Credentials>,
    /// HOME, USER and LOGNAME, if the user has an account.
    pub variables: Vec<CString>,
}

impl User {
    pub fn find(text: &str) -> Result<Self, String> {
        let (user, group) = text.trim().split_once(':').unwrap_or((text.trim(), ""));
        let account = match number(user) {
            Some(uid) => Account::from_uid(Uid::from_raw(uid)),
            None => Account::from_name(user),
        };
        let account = account.ok().flatten();
        let uid = number(user).or(account.as_ref().map(|account| account.uid.as_raw()));
        let uid = uid.ok_or("no such user in /etc/passwd; any other must be given by number")?;
        let groups = match (group, &account) {
            ("", Some(account)) => groups_of(account),
            // Keeping our own group would leave the service in root's.
            ("", None) => vec![uid],
            (group, _) => {
                let named = || Some(Group::from_name(group).ok()??.gid.as_raw());
                let gid = number(group).or_else(named);
                vec![gid.ok_or("no such group in /etc/group; any other must be given by number")?]
            }
        };
        let credentials = Credentials { uid, gid: groups[0], groups };
        let is_us = (uid, credentials.gid) == (geteuid().as_raw(), getegid().as_raw());
        let variables = account.iter().flat_map(|account| {
            let (home, name) = (account.dir.as_os_str().as_bytes(), account.name.as_bytes());
            [[b"HOME=", home].concat(), [b"USER=", name].concat(), [b"LOGNAME=", name].concat()]
        });
        Ok(Self {
            credentials: (!is_us || uid == 0).then_some(credentials),
            variables: variables.filter_map(|entry| CString::new(entry).ok()).collect(),
        })
    }
}

/// The highest id means "no change" to the kernel, which would leave the service as root.
fn number(text: &str) -> Option<u32> {
    text.parse().ok().filter(|id| *id != u32::MAX)
}

/// The account's own group comes first.
fn groups_of(account: &Account) -> Vec<u32> {
    let name = CString::new(account.name.as_str()).unwrap_or_default();
    let own = account.gid.as_raw();
    let more = process::groups_of(&name, own).into_iter().filter(|gid| *gid != own);
    [own].into_iter().chain(more).collect()
}

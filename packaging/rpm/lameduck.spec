# The binary arrives stripped, and may be for another architecture than this host's tools.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none

# The same commit gives the same package.
%global _buildhost reproducible
%global use_source_date_epoch_as_buildtime 1
%global clamp_mtime_to_source_date_epoch 1

Name:    lameduck
Version: %{lameduck_version}
Release: 1
Summary: Stop a service without losing its work
License: MIT

%description
lameduck sends a service its stop signal, shows what is still running, and
sends SIGKILL only when a deadline has passed. It works as the init of a
container, as a wrapper under systemd, and in deploy scripts in place of
"kill -9".

%install
cp -r %{staged} %{buildroot}/usr
gzip -9n %{buildroot}/usr/share/man/man1/*

%files
/usr/bin/lameduck
/usr/share/bash-completion/completions/lameduck
/usr/share/fish/vendor_completions.d/lameduck.fish
/usr/share/zsh/site-functions/_lameduck
%doc /usr/share/man/man1/lameduck*.1.gz
%dir /usr/share/doc/lameduck
%doc /usr/share/doc/lameduck/README.md
%doc /usr/share/doc/lameduck/examples
%license /usr/share/doc/lameduck/LICENSE
%license /usr/share/doc/lameduck/THIRD-PARTY

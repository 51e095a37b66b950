//! The man pages and completions come from the clap definitions, and must not be stale.
//! `REGENERATE=1 cargo test --test generated` writes them.

use std::path::Path;
use std::{env, fs};

use clap::Command;
use clap_complete::{Generator, Shell};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

const RELEASE_DATE: &str = "2027-01-02";

fn man_page(command: &Command, others: &[String]) -> Vec<u8> {
    let notes = command.get_after_help().expect("every command has notes").to_string();
    let (syntax, exit_status) = notes.split_once("\n\nExit status: ").expect("exit codes");
    let man = Man::new(command.clone())
        .date(RELEASE_DATE)
        .source(concat!("lameduck ", env!("CARGO_PKG_VERSION")))
        .title(command.get_display_name().unwrap_or("lameduck").to_uppercase());

    let mut synopsis = Roff::new();
    synopsis.control("SH", ["SYNOPSIS"]).control("nf", []);
    for line in command.clone().render_usage().to_string().lines() {
        synopsis.text([roman(line.trim_start_matches("Usage:").trim())]);
    }
    synopsis.control("fi", []);

    let mut end = Roff::new();
    end.control("SH", ["VALUES AND ENVIRONMENT"]);
    for (index, paragraph) in syntax.split("\n\n").enumerate() {
        if index > 0 {
            end.control("PP", []);
        }
        end.text([roman(paragraph)]);
    }
    end.control("SH", ["EXIT STATUS"]).text([roman(exit_status)]).control("SH", ["SEE ALSO"]);
    for (index, name) in others.iter().enumerate() {
        end.text([bold(name), roman(if index + 1 < others.len() { "(1)," } else { "(1)" })]);
    }

    let mut page = Vec::new();
    man.render_title(&mut page).unwrap();
    man.render_name_section(&mut page).unwrap();
    synopsis.to_writer(&mut page).unwrap();
    man.render_description_section(&mut page).unwrap();
    if command.has_subcommands() {
        man.render_subcommands_section(&mut page).unwrap();
    }
    man.render_options_section(&mut page).unwrap();
    end.to_writer(&mut page).unwrap();
    tidy(&String::from_utf8(page).unwrap()).into()
}

/// Each part repeats the preamble, and mandoc wants lines of at most 80 bytes.
fn tidy(page: &str) -> String {
    let mut lines = Vec::<String>::new();
    let mut is_filled = true;
    for line in page.lines().map(str::trim_end) {
        is_filled = (is_filled || line == ".fi") && line != ".nf";
        if line.contains(".ds Aq") && lines.iter().any(|it| it == line) {
            continue;
        }
        if line.starts_with('.') || !is_filled {
            lines.push(line.into());
            continue;
        }
        lines.push(String::new());
        for word in line.split_whitespace() {
            let last = lines.last_mut().unwrap();
            match last.len() {
                0 => last.push_str(word),
                used if used + word.len() < 79 => last.extend([" ", word]),
                _ => lines.push(format!(
                    "{}{word}",
                    if word.starts_with(['.', '\'']) { r"\&" } else { "" }
                )),
            }
        }
    }
    lines.join("\n") + "\n"
}

fn completions(shell: Shell) -> Vec<u8> {
    // zsh would take a subcommand for the root's COMMAND, so the root goes without one.
    let full = lameduck::cli::documented();
    let options = full.get_arguments().filter(|arg| !arg.is_positional()).cloned();
    let root =
        Command::new("lameduck").version(env!("CARGO_PKG_VERSION")).disable_help_subcommand(true);
    let mut root = root.args(options).subcommands(full.get_subcommands().cloned());
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut root, "lameduck", &mut script);
    let script = String::from_utf8(script).unwrap();
    match shell {
        // clap_complete leaves the colons in value names unescaped.
        Shell::Zsh => script.replace("FROM:TO", r"FROM\:TO").replace("[:GROUP]", r"[\:GROUP]"),
        _ => script,
    }
    .into()
}

fn generated_files() -> Vec<(String, Vec<u8>)> {
    let mut root = lameduck::cli::documented();
    root.build();
    let commands: Vec<_> = [&root].into_iter().chain(root.get_subcommands()).collect();
    let name = |command: &Command| command.get_display_name().unwrap_or("lameduck").to_owned();
    let mut files = Vec::new();
    for command in &commands {
        let others: Vec<_> =
            commands.iter().map(|it| name(it)).filter(|it| *it != name(command)).collect();
        files.push((format!("man/{}.1", name(command)), man_page(command, &others)));
    }
    for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
        let script = completions(shell);
        files.push((format!("packaging/completions/{}", shell.file_name("lameduck")), script));
    }
    files
}

#[test]
fn man_pages_and_completions_match_the_command_line() {
    for (name, content) in generated_files() {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(&name);
        if env::var_os("REGENERATE").is_some() {
            fs::write(&path, &content).unwrap();
        }
        let is_current = fs::read(&path).is_ok_and(|stored| stored == content);
        assert!(is_current, "{name} is stale: run `REGENERATE=1 cargo test --test generated`");
    }
}

//! The list of commands in `--help`, grouped by who uses them.

const GROUPS: [(&str, &[&str]); 6] = [
    ("To begin", &["demo"]),
    (
        "For publishers",
        &[
            "init", "keygen", "run", "frame", "plan", "probe", "merge", "publish", "stamp", "upgrade", "correct",
            "upload", "cycle", "site", "serve",
        ],
    ),
    ("For readers", &["verify", "show", "prove", "recheck", "compare", "export", "trend", "life"]),
    ("For operators of a server", &["check", "read-back", "callers"]),
    ("For teams that use servers", &["audit", "snapshot", "diff"]),
    ("Other commands", &["lab", "completions", "man"]),
];

/// clap has only one heading for commands, so the list is written into its template.
pub fn grouped(command: clap::Command) -> clap::Command {
    let heading = *command.get_styles().get_header();
    let literal = *command.get_styles().get_literal();
    let mut list = String::new();
    for (title, names) in GROUPS {
        list += &format!("{heading}{title}:{heading:#}\n");
        for name in names {
            let about = command.find_subcommand(name).and_then(clap::Command::get_about).cloned().unwrap_or_default();
            list += &format!("  {literal}{name:12}{literal:#} {about}\n");
        }
        list += "\n";
    }
    command.help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{list}{heading}Options:{heading:#}\n{{options}}"
    ))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_command_is_in_one_group() {
        let interface = crate::public_interface();
        let mut commands: Vec<_> = interface.get_subcommands().map(clap::Command::get_name).collect();
        let mut grouped = super::GROUPS.map(|(_, names)| names).concat();
        commands.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, commands);
    }
}

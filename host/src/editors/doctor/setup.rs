//! Completes the server's report on its set-up with what is known of the client and of the user's shell.

use super::launch::Launch;
use super::report::Report;
use crate::editors::clients::Environment;
use crate::editors::variables::Reference;
use crate::model::{ClientFeature, ClientNeed, FindingLevel, MissingVariable, Need, SetupFinding, SetupReport};

pub fn report_setup(setup: &SetupReport, launch: &Launch, report: &mut Report) {
    let (prompted, missing): (Vec<_>, Vec<_>) =
        setup.missing_variables.iter().partition(|variable| is_prompted(variable, launch));
    let (ambient, needed): (Vec<_>, Vec<_>) = missing.into_iter().partition(|variable| variable.need == Need::IfSet);
    for variable in needed {
        report_missing(variable, launch, report);
    }
    for same_reader in ambient.chunk_by(|a, b| a.reader == b.reader && a.plugin == b.plugin) {
        report_only_in_shell(same_reader, launch, report);
    }
    for variable in &prompted {
        let message =
            format!("{} asks you for {}, so this check ran without it.", launch.client.title(), variable.name);
        add(report, variable.plugin.as_deref(), FindingLevel::Warning, &message);
    }
    for SetupFinding { plugin, level, message, is_from_plugin } in &setup.findings {
        let lacked_input = *is_from_plugin && prompted.iter().any(|variable| variable.plugin == *plugin);
        let level = if lacked_input && *level == FindingLevel::Problem { FindingLevel::Warning } else { *level };
        add(report, plugin.as_deref(), level, message);
    }
    for need in &setup.client_needs {
        report_client_need(need, launch, report);
    }
}

fn add(report: &mut Report, plugin: Option<&str>, level: FindingLevel, message: &str) {
    report.add(level, plugin.map_or_else(|| message.to_owned(), |plugin| format!("{plugin}: {message}")));
}

fn is_prompted(variable: &MissingVariable, launch: &Launch) -> bool {
    let references = launch.references_of(&variable.name).unwrap_or_default();
    references.iter().any(|reference| matches!(reference, Reference::Input))
}

fn report_missing(variable: &MissingVariable, launch: &Launch, report: &mut Report) {
    let MissingVariable { plugin, name, need, reader, alternative } = variable;
    let is_in_shell = launch.shell.has(name);
    let (cause, remedy) = match launch.references_of(name) {
        Some(references) => (why_empty(name, &references, launch), "correct `env` in the client's entry".to_owned()),
        None if is_in_shell => {
            let cause = format!("{name} is set in your shell, but it will not reach Cubby: {}", why_dropped(launch));
            (cause, how_to_pass(&[name], launch))
        }
        None => (format!("{name} is not set for Cubby or in your shell"), how_to_set(name, launch)),
    };
    let remedies = match alternative {
        Some(alternative) => format!("{alternative}\nOr {remedy}."),
        None => format!("To fix this, {remedy}."),
    };
    let level = if *need == Need::Required || is_in_shell { FindingLevel::Problem } else { FindingLevel::Warning };
    add(
        report,
        plugin.as_deref(),
        level,
        &format!("{reader} needs the environment variable {name}.\n{cause}.\n{remedies}"),
    );
}

/// For variables that most users do not set, such as those for a proxy.
fn report_only_in_shell(variables: &[&MissingVariable], launch: &Launch, report: &mut Report) {
    // An entry that sets one to nothing means to.
    let is_lost = |name: &&str| launch.shell.has(name) && launch.references_of(name).is_none();
    let names: Vec<&str> = variables.iter().map(|variable| variable.name.as_str()).filter(is_lost).collect();
    let Some(MissingVariable { plugin, reader, .. }) = variables.first().filter(|_| !names.is_empty()) else { return };
    let message = format!(
        "{reader} would use {}, which your shell sets, but which will not reach Cubby: {}.\nIf that matters, {}.",
        names.join(", "),
        why_dropped(launch),
        how_to_pass(&names, launch)
    );
    add(report, plugin.as_deref(), FindingLevel::Warning, &message);
}

fn why_empty(variable: &str, references: &[Reference], launch: &Launch) -> String {
    let title = launch.client.title();
    match references.first() {
        Some(Reference::Environment { name, .. }) if launch.shell.has(name) => format!(
            "The entry takes it from {name}, which is set in your shell, but {title} does not have your shell's \
             variables when it is started from the Dock"
        ),
        Some(Reference::Environment { name, .. }) => format!("The entry takes it from {name}, which is not set"),
        _ => format!("The entry's `env` sets {variable} to an empty value"),
    }
}

fn why_dropped(launch: &Launch) -> String {
    let title = launch.client.title();
    match launch.client.setup().environment {
        Environment::All => "the entry's command removes it".to_owned(),
        Environment::Listed => format!("{title} passes on only a few basic variables and those in `env_vars`"),
        Environment::Basic => format!("{title} passes on only a few basic variables"),
        Environment::Desktop => {
            format!("{title} cannot be relied on to have your shell's variables when it is started from the desktop")
        }
    }
}

/// Completes "To fix this, …".
fn how_to_pass(names: &[&str], launch: &Launch) -> String {
    let setup = launch.client.setup();
    if setup.environment == Environment::Listed {
        let listed = launch.entry.env_vars.iter().map(String::as_str).chain(names.iter().copied());
        return format!("set `env_vars = {:?}` in the client's entry", listed.collect::<Vec<_>>());
    }
    let file = if setup.reads_env_file { ", or in a file that its `envFile` names" } else { "" };
    format!("set {} under `env` in the client's entry{file}", names.join(", "))
}

fn how_to_set(name: &str, launch: &Launch) -> String {
    let export = format!("export {name} before you start {}", launch.client.title());
    match launch.client.setup().environment {
        Environment::All => export,
        Environment::Listed if launch.entry.env_vars.iter().any(|listed| listed == name) => export,
        Environment::Listed => format!("{export}, and {}", how_to_pass(&[name], launch)),
        Environment::Basic | Environment::Desktop => how_to_pass(&[name], launch),
    }
}

fn report_client_need(ClientNeed { feature, finding }: &ClientNeed, launch: &Launch, report: &mut Report) {
    let setup = launch.client.setup();
    let (is_supported, ability) = match feature {
        ClientFeature::Roots => (setup.supports_roots, "tell servers which project is open (MCP roots)"),
        ClientFeature::Sampling => (setup.supports_sampling, "let servers use its model (MCP sampling)"),
    };
    if !is_supported {
        let message = format!("{} is not known to {ability}. {}", launch.client.title(), finding.message);
        add(report, finding.plugin.as_deref(), finding.level, &message);
    }
}

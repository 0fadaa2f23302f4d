//! Says which clients must be restarted before they see a change to the list of tools.

use super::terminal;
use crate::editors::clients::Client;
use crate::editors::config::is_switched_off;
use crate::editors::servers::ServerList;
use crate::model::Manifest;

/// Call this after a command has added, removed or changed tools.
pub fn report() {
    report_for(Client::all().iter().copied());
}

/// The same, for a command that has already asked for a restart of one client.
pub fn report_except(named: Client) {
    report_for(Client::all().iter().copied().filter(|client| client.id() != named.id()));
}

/// Whether a client's lists differ between two versions of a plugin.
pub fn is_needed(old: Option<&Manifest>, new: &Manifest) -> bool {
    old.is_none_or(|old| old.tools != new.tools || old.prompts != new.prompts)
}

fn report_for(clients: impl Iterator<Item = Client>) {
    let stale = clients.filter(|client| !client.setup().follows_list_changes && has_cubby(*client));
    let titles: Vec<_> = stale.map(Client::title).collect();
    let reason = match titles.len() {
        0 => return,
        1 => "It reads the list of tools only when it starts.",
        _ => "They read the list of tools only when they start.",
    };
    terminal::report(&format!("Restart {} to see this change. {reason}", titles.join(" and ")));
}

/// Looks in the user's config, and in that of the project in the working directory. `doctor` reports a broken file.
fn has_cubby(client: Client) -> bool {
    let in_project = std::env::current_dir().ok().and_then(|root| ServerList::of_project(client, &root).ok());
    let mut lists = ServerList::of_user(client).into_iter().chain(in_project.unwrap_or_default());
    lists.any(|list| {
        let found = list.open().and_then(|config| list.cubby(&config));
        matches!(found, Ok(Some((_, entry))) if !is_switched_off(&entry))
    })
}

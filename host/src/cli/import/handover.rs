//! Takes an entry out of its client's config, once Cubby is there to serve it.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::secrets::carrier;
use super::server::Server;
use crate::cli::installed::Installed;
use crate::cli::{install, terminal};
use crate::editors::config::{ClientConfig, SERVER_NAME, URL_KEYS, is_switched_off};
use crate::editors::servers::{ServerList, Setting};
use crate::paths;
use crate::policy::SecretSource;

pub fn hand_over(server: &Server, installed: &Installed) -> Result<()> {
    let list = &server.entry.list;
    // Read anew, since the client may have written it during the download.
    let config = list.open()?;
    let is_unchanged = list.entries(&config)?.get(&server.entry.name) == Some(&server.entry.value);
    ensure!(is_unchanged, "its entry changed during the import. Run the command again");

    let home = cubby_list(server, installed)?;
    let backups = installed.options.home.root().join("backups");
    let mut edited = config.clone();
    if home.file == list.file {
        edited = with_cubby(edited, &home, server, installed)?;
    } else {
        // Cubby's file goes first, so that a failure between the two leaves the server in place.
        let other = home.open()?;
        save(&other, &with_cubby(other.clone(), &home, server, installed)?, &backups)?;
    }
    edited.remove_entry(&list.keys, &server.entry.name)?;
    save(&config, &edited, &backups)
}

/// The list that starts Cubby wherever the entry applied, or the one to add it to.
fn cubby_list(server: &Server, installed: &Installed) -> Result<ServerList> {
    let list = &server.entry.list;
    let user = ServerList::of_user(list.client)?;
    if list.cubby(&list.open()?)?.is_some() {
        return Ok(list.clone());
    }
    // A reference may mean something only in its own file, as an input does.
    let has_references = !passed_variables(server, installed).is_empty();
    let is_served_by_user = list.file == user.file || (!has_references && user.cubby(&user.open()?)?.is_some());
    Ok(if is_served_by_user { user } else { list.clone() })
}

/// The config with an entry for Cubby that serves the plugin, and that is passed the plugin's secrets.
fn with_cubby(
    mut config: ClientConfig,
    list: &ServerList,
    server: &Server,
    installed: &Installed,
) -> Result<ClientConfig> {
    let (name, entry) = match list.cubby(&config)? {
        Some((name, entry)) => {
            check_serves(&entry, installed)?;
            (name, entry)
        }
        None => {
            config.text = config.with_cubby(&install::prepare_launch(&installed.options.home)?)?.or(config.text);
            (SERVER_NAME.to_owned(), Value::Null)
        }
    };
    let keys = [list.keys.clone(), vec![name]].concat();
    for (variable, setting) in passed_variables(server, installed) {
        let (Setting::Reference(text) | Setting::Value(text)) = setting else {
            config.inherit_variable(&keys, &variable)?;
            continue;
        };
        let held = &entry["env"][&variable];
        ensure!(
            held.is_null() || held == text,
            "Cubby's entry in the client's config has a different value for {variable}. Use the same value in both \
             entries"
        );
        config.set_variable(&keys, &variable, text)?;
    }
    Ok(config)
}

/// The secrets that the client must pass to Cubby, by the variables of Cubby's own that their grants read.
fn passed_variables<'a>(server: &'a Server, installed: &Installed) -> Vec<(String, &'a Setting)> {
    let held = installed.config();
    let mut passed = Vec::new();
    for (variable, setting) in &server.npx.variables {
        let carrier = carrier(server, installed, variable, setting);
        if held.env.contains(variable) {
            passed.push((variable.clone(), setting));
        } else if !matches!(setting, Setting::Value(_))
            && held.secrets.get(variable).is_some_and(|grant| grant.source == SecretSource::Env(carrier.clone()))
        {
            passed.push((carrier, setting));
        }
    }
    passed
}

fn check_serves(entry: &Value, installed: &Installed) -> Result<()> {
    ensure!(!is_switched_off(entry), "Cubby's entry in the client's config is disabled");
    ensure!(
        URL_KEYS.iter().all(|key| entry.get(key).is_none()),
        "Cubby's entry in the client's config connects to a URL, which may not serve this plugin"
    );
    let words = entry["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let words: Vec<&str> = words.flat_map(|word| word.splitn(2, '=')).collect();
    let name = installed.plugin.name();
    ensure!(
        !words.contains(&"--only") || words.windows(2).any(|pair| pair == ["--only", name]),
        "Cubby's entry in the client's config serves only some plugins. Add `--only {name}` to its args"
    );
    ensure!(
        !words.contains(&"--config"),
        "Cubby's entry in the client's config has --config, so it would not see this plugin's grants"
    );
    let home = paths::from_command_line(Path::new(entry["env"]["CUBBY_HOME"].as_str().unwrap_or("~/.cubby")))?;
    ensure!(
        paths::real(&home) == paths::real(installed.options.home.root()),
        "Cubby's entry in the client's config uses the folder {}. Set CUBBY_HOME to that folder, and run this again",
        home.display()
    );
    Ok(())
}

fn save(old: &ClientConfig, new: &ClientConfig, backups: &Path) -> Result<()> {
    let Some(text) = new.text.as_ref().filter(|_| new.text != old.text) else { return Ok(()) };
    match old.save(text, backups)? {
        Some(backup) => {
            terminal::report(&format!("Changed {}. The previous file is {}", old.path.display(), backup.display()))
        }
        None => terminal::report(&format!("Added Cubby to {}", old.path.display())),
    }
    Ok(())
}

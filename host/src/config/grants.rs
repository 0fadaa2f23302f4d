//! Adds grants to a config's text and takes them out, leaving its comments and layout alone.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use toml_edit::{Array, DocumentMut, InlineTable, Item, RawString, Table, TableLike, Value};

use super::PluginConfig;
use crate::model::Object;
use crate::policy::{Allowed, Grants, HostGrant, SecretGrant, SecretSource};

/// Adds the grants and settings of `new` that `held`, the table as it is, lacks.
pub fn add(document: &mut DocumentMut, plugin: &str, held: &PluginConfig, new: &Grants) -> Result<()> {
    let table = plugin_table(document, plugin)?;
    for (key, held, new) in [("read", &held.read, &new.read), ("write", &held.write, &new.write)] {
        for path in new.iter().filter(|path| !held.contains(path)) {
            push(list(table, key)?, path_text(path)?);
        }
    }
    for grant in new.hosts.iter().filter(|grant| !held.hosts.contains(grant)) {
        push(list(table, "hosts")?, host(grant)?);
    }
    for name in new.env.iter().filter(|name| !held.env.contains(name)) {
        push(list(table, "env")?, name);
    }
    if new.model {
        set(table, "model", true.into());
    }
    if new.roots {
        set(table, "roots", true.into());
    }
    if new.state {
        set(table, "state", true.into());
    }
    for (name, grant) in &new.secrets {
        set(dotted_table(table, "secrets")?, name, secret(grant)?);
    }
    for (name, value) in &new.settings {
        set(dotted_table(table, "settings")?, name, value.serialize(toml_edit::ser::ValueSerializer::new())?);
    }
    Ok(())
}

/// Has these tools and prompts served as `PLUGIN_NAME`.
pub fn qualify(document: &mut DocumentMut, plugin: &str, held: &PluginConfig, names: &[String]) -> Result<()> {
    for name in names.iter().filter(|name| !held.qualify.contains(name)) {
        push(list(plugin_table(document, plugin)?, "qualify")?, name);
    }
    Ok(())
}

/// Sets some keys of one entry in a setting that is a table of entries. Its other keys stay.
pub fn set_entry(document: &mut DocumentMut, plugin: &str, setting: &str, name: &str, keys: &Object) -> Result<()> {
    let settings = child(plugin_table(document, plugin)?, "settings", implicit_table())?;
    let entry = child(child(settings, setting, implicit_table())?, name, Table::new())?;
    for (key, value) in keys {
        set(entry, key, value.serialize(toml_edit::ser::ValueSerializer::new())?);
    }
    Ok(())
}

/// Sets the setting at this path of keys. The other keys of the tables above it stay.
pub fn set_setting(document: &mut DocumentMut, plugin: &str, path: &[&str], value: &serde_json::Value) -> Result<()> {
    let Some((key, parents)) = path.split_last() else { return Ok(()) };
    let mut table = plugin_table(document, plugin)?;
    for parent in ["settings"].iter().chain(parents) {
        table = dotted_table(table, parent)?;
    }
    let value = value.serialize(toml_edit::ser::ValueSerializer::new());
    set(
        table,
        key,
        value.with_context(|| format!("the config cannot store that value for {key}, because TOML has no null"))?,
    );
    Ok(())
}

/// Takes out the setting at this path of keys, if it is there.
pub fn remove_setting(document: &mut DocumentMut, plugin: &str, path: &[&str]) -> Result<()> {
    let Some((key, parents)) = path.split_last() else { return Ok(()) };
    let mut table = plugin_table(document, plugin)?;
    for parent in ["settings"].iter().chain(parents) {
        table = child(table, parent, implicit_table())?;
    }
    table.remove(key);
    Ok(())
}

/// Takes the grants of `gone` out of the table, which is `held`. The pin and the settings stay.
pub fn remove(document: &mut DocumentMut, plugin: &str, held: &PluginConfig, gone: &Grants) -> Result<()> {
    let table = plugin_table(document, plugin)?;
    remove_from(table, "read", &held.read, &gone.read)?;
    remove_from(table, "write", &held.write, &gone.write)?;
    remove_from(table, "hosts", &held.hosts, &gone.hosts)?;
    remove_from(table, "env", &held.env, &gone.env)?;
    if gone.model {
        set(table, "model", false.into());
    }
    if gone.roots {
        set(table, "roots", false.into());
    }
    if gone.state {
        set(table, "state", false.into());
    }
    for name in gone.secrets.keys() {
        dotted_table(table, "secrets")?.remove(name);
    }
    Ok(())
}

fn remove_from<T: PartialEq>(table: &mut dyn TableLike, key: &str, held: &[T], gone: &[T]) -> Result<()> {
    for (index, _) in held.iter().enumerate().rev().filter(|(_, item)| gone.contains(item)) {
        take_out(list(table, key)?, index);
    }
    Ok(())
}

/// Makes the table if it is not there.
pub fn plugin_table<'a>(document: &'a mut DocumentMut, plugin: &str) -> Result<&'a mut dyn TableLike> {
    let plugins = child(document.as_table_mut(), "plugins", implicit_table())?;
    child(plugins, plugin, Table::new())
}

fn implicit_table() -> Table {
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    implicit
}

fn dotted_table<'a>(table: &'a mut dyn TableLike, key: &str) -> Result<&'a mut dyn TableLike> {
    let mut dotted = Table::new();
    dotted.set_dotted(true);
    child(table, key, dotted)
}

fn child<'a>(table: &'a mut dyn TableLike, key: &str, new: Table) -> Result<&'a mut dyn TableLike> {
    if !table.contains_key(key) {
        table.insert(key, Item::Table(new));
    }
    table.get_mut(key).and_then(Item::as_table_like_mut).with_context(|| format!("`{key}` is not a table"))
}

fn list<'a>(table: &'a mut dyn TableLike, key: &str) -> Result<&'a mut Array> {
    if !table.contains_key(key) {
        table.insert(key, toml_edit::value(Array::new()));
    }
    // `[[plugins.NAME.hosts]]` is a list too, but cannot take a plain host.
    if let Some(item) = table.get_mut(key).filter(|item| item.is_array_of_tables()) {
        item.make_value();
    }
    table.get_mut(key).and_then(Item::as_array_mut).with_context(|| format!("`{key}` is not a list"))
}

/// Keeps the comments around a value that is replaced.
pub fn set(table: &mut dyn TableLike, key: &str, mut value: Value) {
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => _ = table.insert(key, Item::Value(value)),
    }
}

fn text(raw: Option<&RawString>) -> String {
    raw.and_then(RawString::as_str).unwrap_or_default().to_owned()
}

/// In a list of several lines, the item gets a line of its own, below any comment on the last.
fn push(list: &mut Array, item: impl Into<Value>) {
    let last = list.iter().last().map(|last| last.decor().clone()).unwrap_or_default();
    let end = text(last.suffix()) + &text(Some(list.trailing()));
    let Some((comment, closing)) = end.rsplit_once('\n') else { return list.push(item) };
    let indent = text(last.prefix()).rsplit_once('\n').map_or("    ".to_owned(), |(_, indent)| indent.to_owned());
    if let Some(last) = list.iter_mut().last() {
        last.decor_mut().set_suffix("");
    }
    list.push_formatted(item.into().decorated(format!("{comment}\n{indent}"), ""));
    list.set_trailing(format!("\n{closing}"));
    list.set_trailing_comma(true);
}

/// The text before an item holds the comment of the line above, so it passes to what follows.
fn take_out(list: &mut Array, index: usize) {
    let decor = list.remove(index).decor().clone();
    let before = text(decor.prefix());
    let kept = before.rsplit_once('\n').map_or("", |(comments, _)| comments);
    let after = text(decor.suffix());
    let join = |next: String| match after + &next {
        following if following.contains('\n') => format!("{kept}{following}"),
        _ => before.clone(),
    };
    match list.get_mut(index) {
        Some(next) => {
            let prefix = join(text(next.decor().prefix()));
            next.decor_mut().set_prefix(prefix);
        }
        None => {
            let trailing = join(text(Some(list.trailing())));
            list.set_trailing(trailing.trim_end_matches(' '));
        }
    }
}

fn host(grant: &HostGrant) -> Result<Value> {
    if *grant == grant.host.clone().into() {
        return Ok(grant.host.to_string().into());
    }
    let mut fields = InlineTable::from_iter([("host", grant.host.to_string())]);
    if let Some(name) = &grant.connection {
        fields.insert("connection", name.into());
    }
    if let Some(file) = &grant.ca_file {
        fields.insert("ca_file", path_text(file)?.into());
    }
    Ok(with_allow(fields, &grant.allow))
}

fn secret(grant: &SecretGrant) -> Result<Value> {
    let (scheme, key) = grant.placement.parts();
    let mut fields = InlineTable::from_iter([("host", grant.host.to_string()), ("scheme", scheme.into())]);
    if let Some(key) = key {
        fields.insert("key", key.into());
    }
    match &grant.source {
        SecretSource::Env(name) => _ = fields.insert("env", name.into()),
        SecretSource::File(path) => _ = fields.insert("file", path_text(path)?.into()),
        SecretSource::Login(path) => _ = fields.insert("login", path_text(path)?.into()),
        SecretSource::Kubeconfig(login) => {
            fields.insert("kubeconfig", login.files.iter().map(|file| path_text(file)).collect::<Result<_>>()?);
            fields.insert("context", (&login.context).into());
        }
        SecretSource::Command(_) | SecretSource::AwsVariables => {}
    }
    if let Some(command) = grant.source.command() {
        let arguments = command.arguments.iter().map(String::as_str);
        fields.insert("command", [path_text(&command.program)?].into_iter().chain(arguments).collect());
        if !command.variables.is_empty() {
            fields.insert("command_env", InlineTable::from_iter(&command.variables).into());
        }
    }
    Ok(with_allow(fields, &grant.allow))
}

/// Each request gets a line of its own.
fn with_allow(mut fields: InlineTable, allow: &Allowed) -> Value {
    if allow.is_limited() {
        let mut requests = Array::new();
        requests.set_trailing("\n");
        for pattern in allow.patterns() {
            push(&mut requests, pattern.to_string());
        }
        fields.insert("allow", requests.into());
    }
    fields.into()
}

fn path_text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("{} is not UTF-8, so the config cannot store it", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    type Edit = fn(&mut DocumentMut, &str, &PluginConfig, &Grants) -> Result<()>;

    fn edited(before: &str, edit: Edit, grants: &str) -> String {
        let config = Config::parse(before.into(), Path::new("/config.toml")).unwrap();
        let mut document = before.parse().unwrap();
        edit(&mut document, "p", config.plugin("p"), &toml_edit::de::from_str(grants).unwrap()).unwrap();
        document.to_string()
    }

    #[test]
    fn a_list_keeps_its_layout_and_comments() {
        let table = |list: &str| format!("[plugins.p]\nenv = {list} # variables\n");
        for (before, after) in [
            ("[]", r#"["C"]"#),
            ("['A']", r#"['A', "C"]"#),
            ("[\n  'A', # first\n]", "[\n  'A', # first\n  \"C\",\n]"),
            ("[\n\t'A' # first\n]", "[\n\t'A', # first\n\t\"C\",\n]"),
        ] {
            assert_eq!(edited(&table(before), add, "env = ['C']"), table(after));
        }
        for (before, after) in [
            ("['B', 'C']", "['C']"),
            ("['A', 'B', 'B']", "['A']"),
            ("[\n  'A', # first\n  'B',\n  'C',\n]", "[\n  'A', # first\n  'C',\n]"),
            ("[\n  'A', # first\n  'B',\n]", "[\n  'A', # first\n]"),
            ("[\n  'A', # first\n  'B']", "[\n  'A' # first\n]"),
        ] {
            assert_eq!(edited(&table(before), remove, "env = ['B']"), table(after));
        }
    }

    #[test]
    fn any_spelling_of_a_table_takes_grants() {
        let grants = "hosts = ['a.example', { host = 'unix:/a.sock', allow = ['GET /a/*'], ca_file = '/ca' }]\n\
                      secrets.kube = { host = 'a.example', scheme = 'kubeconfig', kubeconfig = ['/k'], context = 'c', \
                      command = ['/aws', 'x'], command_env = { A = 'b' }, allow = ['GET /'] }\n\
                      settings.size = 3\n\
                      secrets.key = { host = 'a.example', scheme = 'query', key = 'k', env = 'K' }";
        let expected: PluginConfig = toml_edit::de::from_str(grants).unwrap();
        for before in
            ["", "plugins = {}", "plugins.p = {}", "[plugins]\np.hosts = []", "[plugins.p.secrets]\n[plugins.q]\n"]
        {
            let after = Config::parse(edited(before, add, grants), Path::new("/config.toml")).unwrap();
            assert_eq!(after.plugin("p"), &expected, "{before}");
        }
    }
}

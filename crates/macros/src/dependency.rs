//! The name under which the calling package depends on wakep. An attribute has no `$crate`.

use std::fs;
use std::path::Path;

use toml_span::Value;

const PACKAGE: &str = "wakep";

/// The key of the dependency on wakep in the manifest in `directory`, as a crate's name.
pub(crate) fn name(directory: &Path) -> Option<String> {
    with_manifest(directory, |manifest| {
        let sections = [manifest].into_iter().chain(entries(manifest, "target").map(|it| it.1));
        let mut dependencies = sections.flat_map(|section| {
            ["dependencies", "dev-dependencies", "build-dependencies"]
                .into_iter()
                .flat_map(|kind| entries(section, kind))
        });
        let (key, _) = dependencies.find(|(key, entry)| match entry.has_key("workspace") {
            true => is_inherited_wakep(directory, manifest, key),
            false => is_wakep(key, entry),
        })?;
        Some(key.replace('-', "_"))
    })
}

fn is_wakep(key: &str, entry: &Value<'_>) -> bool {
    entry.pointer("/package").and_then(Value::as_str).unwrap_or(key) == PACKAGE
}

fn is_inherited_wakep(directory: &Path, manifest: &Value<'_>, key: &str) -> bool {
    let named_root = manifest.pointer("/package/workspace").and_then(Value::as_str);
    let start = named_root.map_or_else(|| directory.to_owned(), |root| directory.join(root));
    let ask = |manifest: &Value<'_>| {
        let mut shared = entries(manifest.pointer("/workspace")?, "dependencies");
        Some(shared.any(|(name, entry)| name == key && is_wakep(name, entry)))
    };
    start.ancestors().find_map(|directory| with_manifest(directory, ask)) == Some(true)
}

fn with_manifest<T>(directory: &Path, read: impl FnOnce(&Value<'_>) -> Option<T>) -> Option<T> {
    let text = fs::read_to_string(directory.join("Cargo.toml")).ok()?;
    read(&toml_span::parse(&text).ok()?)
}

/// The contents of the table `key` in `parent`.
fn entries<'a>(
    parent: &'a Value<'a>,
    key: &str,
) -> impl Iterator<Item = (&'a str, &'a Value<'a>)> + use<'a> {
    let table = parent.as_table().and_then(|parent| parent.get(key)?.as_table());
    table.into_iter().flatten().map(|(key, value)| (&*key.name, value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_name_the_dependency_is_found() {
        let root = tempfile::tempdir().unwrap();
        let member = root.path().join("crates/member");
        fs::create_dir_all(&member).unwrap();
        let shared = "[workspace.dependencies]\nlog = '1'\nrt = { package = 'wakep' }";
        fs::write(root.path().join("Cargo.toml"), shared).unwrap();
        for (manifest, expected) in [
            ("[dependencies]\nwakep = '1'", Some("wakep")),
            ("[dependencies]\nwakep = { package = 'other' }", None),
            ("[dependencies]\nmy-rt = {\n package = 'wakep', # why\n}", Some("my_rt")),
            ("\u{feff}[dev-dependencies.rt]\r\npackage = \"wakep\"\r\n", Some("rt")),
            ("[target.'cfg(unix)'.dependencies]\nrt.package = 'wakep'", Some("rt")),
            ("[dependencies]\nlog.workspace = true\nrt.workspace = true", Some("rt")),
            ("package.workspace = '../..'\ndependencies.rt.workspace = true", Some("rt")),
            ("[dependencies]\nlog.workspace = true", None),
        ] {
            fs::write(member.join("Cargo.toml"), manifest).unwrap();
            assert_eq!(name(&member).as_deref(), expected, "{manifest}");
        }
    }
}

//! Nested `node_modules` folders, in which each package sits as high as it can, as npm places it.

use std::collections::BTreeMap;
use std::iter::successors;

use super::release::{Dependency, Release};

/// A package's folder. In an `Option`, none stands for the folder that holds the top `node_modules`.
pub type Id = usize;

/// The package that was asked for.
pub const SERVER: Id = 0;

pub struct Node {
    name: String,
    pub release: Release,
    parent: Option<Id>,
}

pub struct Tree {
    nodes: Vec<Node>,
    folders: BTreeMap<Option<Id>, BTreeMap<String, Id>>,
}

impl Tree {
    pub fn new(server: Release) -> Self {
        let mut tree = Self { nodes: Vec::new(), folders: BTreeMap::new() };
        tree.put(None, &server.package.clone(), server);
        tree
    }

    pub fn release(&self, id: Id) -> &Release {
        &self.nodes[id].release
    }

    /// For a dependency that came inside the package's own archive.
    pub fn forget_dependency(&mut self, id: Id, name: &str) {
        self.nodes[id].release.dependencies.retain(|dependency| dependency.name != name);
    }

    /// Such as `node_modules/a/node_modules/b`.
    pub fn path(&self, id: Id) -> String {
        let mut parts: Vec<_> = self.ancestry(id).map(|id| format!("node_modules/{}", self.nodes[id].name)).collect();
        parts.reverse();
        parts.join("/")
    }

    pub fn depth(&self, id: Id) -> usize {
        self.ancestry(id).count()
    }

    pub fn child(&self, folder: Option<Id>, name: &str) -> Option<Id> {
        self.folders.get(&folder)?.get(name).copied()
    }

    /// What Node finds when code in this folder imports `name`.
    pub fn find(&self, folder: Option<Id>, name: &str) -> Option<Id> {
        self.folders_from(folder).find_map(|folder| self.child(folder, name))
    }

    /// The package that serves this dependency of `id`, if it finds one that will do.
    pub fn provider(&self, id: Id, dependency: &Dependency) -> Option<Id> {
        self.find(Some(id), &dependency.name).filter(|found| dependency.accepts(self.release(*found)))
    }

    /// The packages whose import of its name finds `id`, with what each asks for.
    pub fn dependents(&self, id: Id) -> impl Iterator<Item = (Id, &Dependency)> {
        let name = &self.nodes[id].name;
        let asking = (0..self.nodes.len()).filter_map(move |other| Some((other, self.dependency(other, name)?)));
        asking.filter(move |(other, _)| self.find(Some(*other), name) == Some(id))
    }

    /// Puts a release in a folder's `node_modules`, in the place of any of that name.
    pub fn put(&mut self, folder: Option<Id>, name: &str, release: Release) -> Id {
        if let Some(id) = self.child(folder, name) {
            self.nodes[id].release = release;
            return id;
        }
        let id = self.nodes.len();
        self.nodes.push(Node { name: name.to_owned(), release, parent: folder });
        self.folders.entry(folder).or_default().insert(name.to_owned(), id);
        id
    }

    /// Puts a release where `from` finds it, and as high as it can go without breaking another package.
    pub fn place(&mut self, from: Id, dependency: &Dependency, release: Release) -> Id {
        // A peer is shared with whatever uses the package, so it belongs beside it.
        let lowest = if dependency.is_peer { self.nodes[from].parent } else { Some(from) };
        let is_shadowed = dependency.is_peer && self.child(Some(from), &dependency.name).is_some();
        let mut best = Some(from);
        for folder in self.folders_from(lowest).filter(|_| !is_shadowed) {
            let own = folder.and_then(|id| self.dependency(id, &dependency.name));
            if own.is_some_and(|own| own.is_peer) && self.child(folder, &dependency.name).is_none() {
                continue;
            }
            if folder != Some(from) && !self.fits(folder, dependency, &release) {
                break;
            }
            best = folder;
        }
        self.put(best, &dependency.name, release)
    }

    /// Puts a release in the place of `id`, unless a package that uses that one would not take it.
    pub fn replace(&mut self, id: Id, peer: &Dependency, release: Release) -> bool {
        let folder = self.nodes[id].parent;
        let fits = self.fits(folder, peer, &release);
        if fits {
            self.put(folder, &peer.name, release);
        }
        fits
    }

    fn fits(&self, folder: Option<Id>, dependency: &Dependency, release: &Release) -> bool {
        let name = &dependency.name;
        if let Some(current) = self.child(folder, name) {
            let is_newer = release.version > self.release(current).version;
            if current == SERVER || !(is_newer || dependency.is_peer) {
                return false;
            }
        }
        let own = folder.and_then(|id| self.dependency(id, name));
        let suits_folder = own.is_none_or(|own| own.accepts(release));
        suits_folder && !self.would_break(folder, name, release) && self.suits_peers(folder, release)
    }

    /// Whether a package in this folder is content with what it finds now, and would not be with `release`.
    fn would_break(&self, folder: Option<Id>, name: &str, release: &Release) -> bool {
        let Some(current) = self.find(folder, name) else { return false };
        let mut inside = self.dependents(current).filter(|(id, _)| self.is_within(*id, folder));
        inside.any(|(_, dependency)| dependency.accepts(self.release(current)) && !dependency.accepts(release))
    }

    fn suits_peers(&self, folder: Option<Id>, release: &Release) -> bool {
        let mut peers = release.dependencies.iter().filter(|dependency| dependency.is_peer);
        peers.all(|peer| self.find(folder, &peer.name).is_none_or(|found| peer.accepts(self.release(found))))
    }

    fn dependency(&self, id: Id, name: &str) -> Option<&Dependency> {
        self.release(id).dependencies.iter().find(|dependency| dependency.name == name)
    }

    fn is_within(&self, id: Id, folder: Option<Id>) -> bool {
        self.folders_from(Some(id)).any(|above| above == folder)
    }

    fn ancestry(&self, id: Id) -> impl Iterator<Item = Id> {
        successors(Some(id), |id| self.nodes[*id].parent)
    }

    /// This folder and each above it, up to the top.
    fn folders_from(&self, folder: Option<Id>) -> impl Iterator<Item = Option<Id>> {
        successors(Some(folder), |folder| folder.map(|id| self.nodes[id].parent))
    }
}

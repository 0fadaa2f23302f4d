//! Works out which releases a server needs, and the folder of each.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use anyhow::{Context, Result, bail, ensure};

use super::contents::Contents;
use super::limits::{MAX_DEPTH, MAX_PACKAGES};
use super::registry::Registry;
use super::release::{Dependency, Release};
use super::shrinkwrap::{self, Locked};
use super::tree::{Id, SERVER, Tree};
use crate::text::{one_line, shorten};

/// Each release by its folder, such as `node_modules/a/node_modules/b`.
pub type Layout = BTreeMap<String, Release>;

pub async fn resolve(server: Release, registry: &Registry, contents: &Contents<'_>) -> Result<Layout> {
    let tree = Tree::new(server);
    let mut resolver = Resolver {
        tree,
        registry,
        contents,
        queue: BTreeSet::new(),
        opened: BTreeSet::new(),
        faults: BTreeMap::new(),
        placed: 0,
    };
    resolver.admit(SERVER)?;
    while let Some((_, _, id)) = resolver.queue.pop_first() {
        resolver.open_archive(id).await?;
        resolver.provide_for(id).await?;
    }
    resolver.finish()
}

struct Resolver<'a> {
    tree: Tree,
    registry: &'a Registry,
    contents: &'a Contents<'a>,
    /// By depth and then by path, which is npm's order, so that the same release wins each folder.
    queue: BTreeSet<(usize, String, Id)>,
    /// The packages whose archives have been looked into.
    opened: BTreeSet<Id>,
    /// Why a package cannot be installed. That is an error only if the server cannot do without it.
    faults: BTreeMap<Id, String>,
    placed: usize,
}

impl Resolver<'_> {
    /// Takes up a release that was just put in the tree.
    fn admit(&mut self, id: Id) -> Result<()> {
        self.placed += 1;
        ensure!(self.placed <= MAX_PACKAGES, "it needs more than {MAX_PACKAGES} packages, which is Cubby's limit");
        ensure!(
            self.tree.depth(id) <= MAX_DEPTH,
            "versions of {} and its dependencies form a dependency cycle that cannot be laid out in node_modules",
            self.tree.release(id).package
        );
        self.faults.remove(&id);
        self.opened.remove(&id);
        for dependency in self.tree.release(id).dependencies.iter().filter(|dependency| is_installed(dependency)) {
            if let Ok(wanted) = &dependency.wanted {
                self.registry.prefetch(&wanted.package);
            }
        }
        // It may hide the release that another package had found.
        let misled = self.tree.dependents(id).filter(|(_, dependency)| !dependency.accepts(self.tree.release(id)));
        for id in misled.map(|(other, _)| other).chain([id]) {
            self.queue.insert((self.tree.depth(id), self.tree.path(id), id));
        }
        Ok(())
    }

    /// Heeds the dependencies that a package holds in its archive, and those that it locks.
    async fn open_archive(&mut self, id: Id) -> Result<()> {
        let release = self.tree.release(id).clone();
        if !(id == SERVER || release.brings_dependencies) || !self.opened.insert(id) {
            return Ok(());
        }
        let files = self.contents.get_and_keep(&release).await?;
        for dependency in &release.dependencies {
            if files.contains_key(&format!("node_modules/{}/package.json", dependency.name)) {
                self.tree.forget_dependency(id, &dependency.name);
            }
        }
        let locked = shrinkwrap::read(&files).with_context(|| format!("{release} was rejected"))?;
        for entry in locked.iter().take(MAX_PACKAGES) {
            self.registry.prefetch(&entry.wanted.package);
        }
        for entry in locked {
            self.put_locked(id, entry).await?;
        }
        Ok(())
    }

    async fn put_locked(&mut self, owner: Id, locked: Locked) -> Result<()> {
        let Some((name, above)) = locked.names.split_last() else { return Ok(()) };
        let Some(folder) = above.iter().try_fold(owner, |id, name| self.tree.child(Some(id), name)) else {
            return Ok(());
        };
        match self.registry.pick(&locked.wanted).await? {
            Ok(mut release) => {
                release.locked_integrity = locked.integrity;
                let id = self.tree.put(Some(folder), name, release);
                self.admit(id)?;
            }
            Err(_) if locked.is_optional => {}
            Err(missing) => {
                let fault = format!("{} locks {}: {missing}", self.tree.release(owner), locked.wanted);
                self.faults.insert(owner, fault);
            }
        }
        Ok(())
    }

    /// Peers are placed at once, before another package takes their folders.
    async fn provide_for(&mut self, id: Id) -> Result<()> {
        let own = self.tree.release(id).dependencies.iter().map(|dependency| (id, dependency.clone()));
        let mut needs: VecDeque<_> = own.collect();
        while let Some((from, dependency)) = needs.pop_front() {
            let Some(release) = self.choose(from, &dependency).await? else { continue };
            let peers: Vec<_> = release.dependencies.iter().filter(|peer| peer.is_peer).cloned().collect();
            for peer in &peers {
                self.agree_on(from, peer).await?;
            }
            let placed = self.tree.place(from, &dependency, release);
            self.admit(placed)?;
            needs.extend(peers.into_iter().map(|peer| (placed, peer)));
        }
        Ok(())
    }

    /// If the version that `from` finds will not do as this peer, one that suits all its users takes its place.
    async fn agree_on(&mut self, from: Id, peer: &Dependency) -> Result<()> {
        if let Some(found) = self.tree.find(Some(from), &peer.name)
            && !peer.accepts(self.tree.release(found))
            && let Ok(wanted) = &peer.wanted
            && let Ok(release) = self.registry.pick(wanted).await?
            && self.tree.replace(found, peer, release)
        {
            self.admit(found)?;
        }
        Ok(())
    }

    /// The release to add for a dependency, if it needs one and there is one.
    async fn choose(&mut self, from: Id, dependency: &Dependency) -> Result<Option<Release>> {
        // An optional peer that finds the wrong version gets the right one, as in npm.
        let is_needed = is_installed(dependency) || self.tree.find(Some(from), &dependency.name).is_some();
        if !is_needed || self.tree.provider(from, dependency).is_some() {
            return Ok(None);
        }
        let picked = match &dependency.wanted {
            Ok(wanted) => self.registry.pick(wanted).await?.map_err(anyhow::Error::from),
            Err(error) => Err(error.clone().into()),
        };
        match picked {
            Ok(release) => return Ok(Some(release).filter(|release| !is_skipped(dependency, release))),
            Err(_) if dependency.is_optional => {}
            Err(cause) => {
                let name = one_line(&dependency.name);
                let fault = format!("{} depends on {}: {cause}", self.tree.release(from), shorten(&name, 200));
                self.faults.entry(from).or_insert(fault);
            }
        }
        Ok(None)
    }

    /// Leaves out what nothing uses any more, and each optional dependency that cannot be installed whole.
    fn finish(mut self) -> Result<Layout> {
        let mut broken: Vec<Id> = self.faults.keys().copied().collect();
        while let Some(id) = broken.pop() {
            for (dependent, dependency) in self.tree.dependents(id) {
                if !dependency.is_optional && !self.faults.contains_key(&dependent) {
                    self.faults.insert(dependent, self.faults[&id].clone());
                    broken.push(dependent);
                }
            }
        }
        if let Some(fault) = self.faults.get(&SERVER) {
            bail!("{fault}");
        }

        let mut layout = Layout::new();
        let mut reached = vec![SERVER];
        while let Some(id) = reached.pop() {
            let release = self.tree.release(id);
            if self.faults.contains_key(&id) || layout.insert(self.tree.path(id), release.clone()).is_some() {
                continue;
            }
            for dependency in &release.dependencies {
                let provider = self.tree.provider(id, dependency);
                reached.extend(provider.filter(|provider| !is_skipped(dependency, self.tree.release(*provider))));
            }
        }
        Ok(layout)
    }
}

/// An optional peer is used only if something else brings it.
fn is_installed(dependency: &Dependency) -> bool {
    !(dependency.is_peer && dependency.is_optional)
}

/// An optional package for one platform is native code, which the sandbox cannot run.
fn is_skipped(dependency: &Dependency, release: &Release) -> bool {
    dependency.is_optional && release.is_platform_specific
}

//! The MCP clients that Cubby knows. `install`, `doctor` and the guard on writes all read one table.

mod folder;
mod table;

use std::path::PathBuf;
use std::sync::LazyLock;

use self::folder::Folder;
use self::table::TABLE;

/// One client. In its paths, a name that starts with `*` stands for any name that ends in the rest, and a folder
/// stands for everything in it.
struct Row {
    /// The client's name on Cubby's command line.
    id: &'static str,
    title: &'static str,
    /// `None` if Cubby only guards the client's files.
    setup: Option<Setup>,
    /// What else the client starts commands from. Each path may be in any of the folders.
    other_user_files: &'static [(&'static [Folder], &'static [&'static str])],
    /// The same, relative to a project's root.
    other_project_files: &'static [&'static str],
}

/// What `install` and `doctor` need to know of a client.
pub struct Setup {
    /// The first that applies is in use. The usual place follows a moved one, because the client may also be started
    /// without the variable that moved it.
    user_folders: &'static [Folder],
    user_file: &'static str,
    /// Relative to a project's root. `None` if the client has no config for one project.
    pub project_file: Option<&'static str>,
    pub format: Format,
    /// The key under which the client lists its servers.
    pub servers_key: &'static str,
    /// The key under which the user's file has a section for each project, if it has any.
    pub projects_key: Option<&'static str>,
    /// The `type` that an entry must have, if any.
    pub entry_type: Option<&'static str>,
    /// How many tools the client is known to show.
    pub max_tools: Option<usize>,
    /// Each kind of `${…}` that the client fills in.
    pub variables: &'static [Variables],
    pub environment: Environment,
    pub reads_env_file: bool,
    pub working_directory: WorkingDirectory,
    /// Whether it lists the tools again after `notifications/tools/list_changed`. If not, it needs a restart.
    pub follows_list_changes: bool,
    pub supports_roots: bool,
    pub supports_sampling: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// The client may refuse comments, trailing commas and a byte order mark.
    Json,
    JsonWithComments,
    Toml,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Variables {
    /// `${NAME}` and `${NAME:-default}`.
    Shell,
    /// `${env:NAME}`.
    Env,
    /// `${userHome}`, `${workspaceFolder}` and the like.
    Editor,
    /// `${input:NAME}`.
    Input,
}

/// Which of its own environment variables a client passes to a server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Environment {
    All,
    /// The basic ones, and those in the entry's `env_vars`.
    Listed,
    /// All that it has. Except on Windows, an application that is started from the desktop may have only the basic ones.
    Desktop,
    /// The basic ones, on every system. It is started from the desktop too.
    Basic,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WorkingDirectory {
    /// The project, or else the home folder.
    Project,
    /// The entry's `cwd`, or else as for `Project`.
    FromEntry,
    Root,
}

/// A client that Cubby can be installed in.
#[derive(Clone, Copy)]
pub struct Client {
    row: &'static Row,
    setup: &'static Setup,
}

impl Client {
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<Client>> =
            LazyLock::new(|| TABLE.iter().filter_map(|row| Some(Client { row, setup: row.setup.as_ref()? })).collect());
        &ALL
    }

    /// The client's name on Cubby's command line.
    pub fn id(self) -> &'static str {
        self.row.id
    }

    pub fn title(self) -> &'static str {
        self.row.title
    }

    pub fn setup(self) -> &'static Setup {
        self.setup
    }

    /// The file that the client reads for this user. `None` if the user has no home folder.
    pub fn user_file(self) -> Option<PathBuf> {
        self.possible_user_files().next()
    }

    /// Every place where the client may keep that file, whether or not one is there yet.
    pub fn possible_user_files(self) -> impl Iterator<Item = PathBuf> {
        let folders = self.setup.user_folders.iter().flat_map(Folder::paths);
        folders.map(move |folder| folder.join(self.setup.user_file))
    }
}

/// The user's files that a client starts commands from, other than those that `install` edits.
pub fn other_user_files() -> Vec<PathBuf> {
    let mut found = Vec::new();
    for (folders, files) in TABLE.iter().flat_map(|row| row.other_user_files) {
        for folder in folders.iter().flat_map(Folder::paths) {
            found.extend(files.iter().map(|file| folder.join(file)));
        }
    }
    found
}

/// The same for a project, relative to its root.
pub fn other_project_files() -> impl Iterator<Item = &'static str> {
    TABLE.iter().flat_map(|row| row.other_project_files).copied()
}

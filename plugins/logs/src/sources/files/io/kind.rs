//! What a name says about whether a file is a log, or a folder holds any.
//!
//! A project is a folder with a manifest or a repository in it. Outside one, a file is a log unless
//! it shows otherwise. Inside one, it must show that it is.

use super::left_out::Omission;
use super::name;
use super::words::Words;

static PROJECT_MARKERS: Words = Words::new(
    ".git .hg .svn .gitignore node_modules package.json deno.json cargo.toml go.mod pyproject.toml setup.py \
    requirements.txt pipfile manage.py pom.xml build.gradle build.gradle.kts build.sbt gemfile composer.json mix.exs \
    pubspec.yaml package.swift cmakelists.txt makefile dockerfile compose.yaml compose.yml docker-compose.yml \
    docker-compose.yaml",
);
static PROJECT_EXTENSIONS: Words = Words::new("sln slnx csproj fsproj xcodeproj cabal gemspec");

static TOOL_FOLDERS: Words = Words::new(
    ".git .hg .svn .jj node_modules bower_components site-packages __pycache__ __macosx .venv .tox .nox .mypy_cache \
    .pytest_cache .ruff_cache .terraform .pnpm-store .ssh .gnupg .aws",
);
/// Outside a project, these could be services' names.
static TOOL_FOLDERS_IN_PROJECT: Words = Words::new(
    "target vendor venv third_party deps _build obj .gradle .yarn .next .nuxt .svelte-kit .turbo .cache .parcel-cache \
    .dart_tool .idea .vscode .vs secrets",
);
/// A folder that holds one of these is a Python environment or a cache, whatever it is called.
static TOOL_FOLDER_MARKERS: Words = Words::new("pyvenv.cfg conda-meta cachedir.tag");

static SECRET_EXTENSIONS: Words = Words::new("env pem key p12 pfx jks keystore kdbx ppk tfvars tfstate htpasswd");
static SECRET_STEMS: Words = Words::new("id_rsa id_dsa id_ecdsa id_ed25519 credentials secret secrets kubeconfig");

static SOURCE_EXTENSIONS: Words = Words::new(
    "js mjs cjs jsx ts mts cts tsx vue svelte astro map css scss sass less html htm py pyi pyc ipynb rb erb rake ru php \
    java kt kts scala groovy gradle clj cs cshtml razor fs vb go rs c h cc cpp cxx hpp m mm swift dart ex exs erl hs \
    ml lua pl pm r jl zig sh bash zsh fish ps1 bat cmd sql graphql proto wit tf hcl nix cmake mk j2 twig ejs hbs tmpl \
    tpl snap patch diff po pot sln slnx csproj fsproj gemspec mod sum lock toml yaml yml ini cfg conf config \
    properties plist jsonc json5 crt cer pub pid md mdx rst adoc tex pdf svg png jpg jpeg gif webp ico mp3 mp4 woff \
    woff2 ttf otf o a so dll exe class wasm jar war ear whl egg apk aar nupkg vsix docx xlsx pptx odt ods epub",
);
static SOURCE_STEMS: Words = Words::new(
    "readme license licence copying notice authors changelog changes contributing codeowners makefile dockerfile \
    containerfile gemfile rakefile procfile pipfile justfile jenkinsfile vagrantfile cmakelists requirements robots \
    package package-lock npm-shrinkwrap composer tsconfig jsconfig appsettings launchsettings",
);
/// Logs are exported in these too.
static MARKUP_EXTENSIONS: Words = Words::new("xml html htm yaml yml sql");

static LOG_WORDS: Words = Words::new("log logs logfile syslog stdout stderr nohup");
static LOG_EXTENSIONS: Words = Words::new("out err clef logfmt jsonl ndjson");
static ARCHIVE_EXTENSIONS: Words = Words::new("zip tar tgz txz tzst tbz tbz2");
/// With no extension, or `.txt`.
static LOG_STEMS: Words = Words::new("messages current error errors out output debug trace crash console access");

/// How much a file's name leaves to its content.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// It was granted by name, or is called a log.
    Log,
    /// It is read unless it is binary.
    ProbablyLog,
    /// It is read if its start looks like a log.
    Unknown,
    /// It is read only if most of its first lines have times, as when a host's name ends in `.pl`.
    ProbablySource,
}

/// An error means that the file is never opened.
pub fn of_file(file_name: &str, is_in_project: bool) -> Result<Kind, Omission> {
    let live_name = name::without_rotation(file_name);
    let stem = live_name.split('.').next().unwrap_or_default();
    let extension = live_name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let has_log_word = words(live_name).any(|word| LOG_WORDS.has(word));

    // Its members are judged by their own names.
    if !file_name.starts_with('.') && file_name.rsplit('.').take(2).any(|part| ARCHIVE_EXTENSIONS.has(part)) {
        return Ok(Kind::ProbablyLog);
    }
    // The files that start with `._` hold macOS's attributes of other files.
    if live_name.starts_with(".env") || live_name.starts_with("._") || SECRET_EXTENSIONS.has(extension) {
        return Err(Omission::Private);
    }
    if is_called_log(file_name) {
        return Ok(Kind::Log);
    }
    if has_log_word && MARKUP_EXTENSIONS.has(extension) {
        return Ok(if is_in_project { Kind::ProbablySource } else { Kind::Unknown });
    }
    let is_hidden = live_name.starts_with('.');
    let is_hidden_log = has_log_word || live_name.ends_with("-errors");
    if (SECRET_STEMS.has(stem) && !LOG_EXTENSIONS.has(extension)) || (is_hidden && !is_hidden_log) {
        return Err(Omission::Private);
    }
    let is_project_xml = is_in_project && extension.eq_ignore_ascii_case("xml");
    let is_source_stem = SOURCE_STEMS.has(stem) && !has_log_word && !LOG_EXTENSIONS.has(extension);
    if SOURCE_EXTENSIONS.has(extension) || is_source_stem || is_project_xml {
        return if is_in_project { Err(Omission::Source) } else { Ok(Kind::ProbablySource) };
    }
    let has_log_stem = LOG_STEMS.has(stem) && matches!(extension, "" | "txt");
    // A project keeps data as JSON lines too.
    let is_log_extension = LOG_EXTENSIONS.has(extension) && !extension.contains("json");
    let is_likely = !is_in_project || has_log_word || has_log_stem || is_log_extension;
    Ok(if is_likely { Kind::ProbablyLog } else { Kind::Unknown })
}

/// Whether it is `app.log`, or a rotation of it.
pub fn is_called_log(file_name: &str) -> bool {
    name::without_rotation(file_name)
        .rsplit_once('.')
        .is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("log"))
}

/// Whether a folder that holds `child` is a project.
pub fn marks_project(child: &str) -> bool {
    PROJECT_MARKERS.has(child) || child.rsplit_once('.').is_some_and(|(_, extension)| PROJECT_EXTENSIONS.has(extension))
}

/// Whether a folder that holds `child` belongs to a tool.
pub fn marks_tool_folder(child: &str) -> bool {
    TOOL_FOLDER_MARKERS.has(child)
}

/// Whether a folder holds dependencies, build output or a tool's own data.
pub fn is_tool_folder(folder: &str, is_in_project: bool) -> bool {
    TOOL_FOLDERS.has(folder) || (is_in_project && TOOL_FOLDERS_IN_PROJECT.has(folder))
}

/// Files in such a folder are judged as if there were no project round it.
pub fn is_log_folder(folder: &str) -> bool {
    words(folder).any(|word| LOG_WORDS.has(word))
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|character: char| !character.is_alphabetic())
}

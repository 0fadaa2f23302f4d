//! The platforms that Cubby is packaged for, and what each ecosystem calls them.

use std::env::consts::{ARCH, OS};

use anyhow::{Context, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum System {
    Linux,
    /// With the oldest version of macOS that the binary supports.
    Mac(&'static str),
    Windows,
}

pub struct Platform {
    pub target: &'static str,
    pub system: System,
    /// Node's `process.arch`.
    pub node_cpu: &'static str,
    /// The end of a wheel's platform tag.
    pub wheel_cpu: &'static str,
}

pub const ALL: [Platform; 5] = [
    Platform { target: "x86_64-unknown-linux-gnu", system: System::Linux, node_cpu: "x64", wheel_cpu: "x86_64" },
    Platform { target: "aarch64-unknown-linux-gnu", system: System::Linux, node_cpu: "arm64", wheel_cpu: "aarch64" },
    Platform { target: "x86_64-apple-darwin", system: System::Mac("10.12"), node_cpu: "x64", wheel_cpu: "x86_64" },
    Platform { target: "aarch64-apple-darwin", system: System::Mac("11.0"), node_cpu: "arm64", wheel_cpu: "arm64" },
    Platform { target: "x86_64-pc-windows-msvc", system: System::Windows, node_cpu: "x64", wheel_cpu: "amd64" },
];

impl Platform {
    pub fn named(target: &str) -> Result<&'static Self> {
        let platform = ALL.iter().find(|platform| platform.target == target);
        platform.with_context(|| format!("there are no packages for {target}; {}", choices()))
    }

    pub fn of_this_machine() -> Result<&'static Self> {
        let system = if OS == "macos" { "darwin" } else { OS };
        let platform =
            ALL.iter().find(|platform| platform.target.starts_with(ARCH) && platform.target.contains(system));
        platform.with_context(|| format!("there are no packages for {OS} on {ARCH}; {}", choices()))
    }

    /// Node's `process.platform`.
    pub fn node_os(&self) -> &'static str {
        match self.system {
            System::Linux => "linux",
            System::Mac(_) => "darwin",
            System::Windows => "win32",
        }
    }

    /// Such as `linux-x64`.
    pub fn node_name(&self) -> String {
        format!("{}-{}", self.node_os(), self.node_cpu)
    }

    pub fn binary_name(&self) -> &'static str {
        if self.system == System::Windows { "cubby.exe" } else { "cubby" }
    }
}

fn choices() -> String {
    format!("pass --target with one of {}", ALL.map(|platform| platform.target).join(", "))
}

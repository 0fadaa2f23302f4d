//! A Docker or Podman engine of the test's own, whichever `CONTAINER_ENGINE` names.
#![cfg(target_os = "linux")]

use std::fs;
use std::process::Command;

use crate::support::{Background, Client, Ran, Scratch, eventually};

/// It has one image: BusyBox, and the files in the scratch folder's `image/`.
pub struct Engine<'a> {
    scratch: &'a Scratch,
    _service: Background,
}

pub fn is_podman() -> bool {
    std::env::var("CONTAINER_ENGINE").expect("run .ci/steps/72-docker.sh") == "podman"
}

fn podman(scratch: &Scratch) -> Command {
    let mut command = Command::new("podman");
    // An OOM kill leaves a file in the working directory.
    command.current_dir(scratch.path(""));
    for (flag, folder) in [("--root", "store"), ("--runroot", "run"), ("--tmpdir", "tmp")] {
        command.arg(flag).arg(scratch.path(folder));
    }
    command.args("--storage-driver vfs --cgroup-manager cgroupfs --events-backend file --runtime runc".split(' '));
    command
}

/// It gets a /run and a network of its own, so that it cannot meet the machine's engine.
fn dockerd(scratch: &Scratch) -> Command {
    scratch.write("daemon.json", "{}");
    let mut command = Command::new("unshare");
    command.args(["--mount", "--net", "sh", "-c", "mount -t tmpfs none /run && exec dockerd \"$@\"", "sh"]);
    for (flag, path) in [("--config-file", "daemon.json"), ("--data-root", "store"), ("--exec-root", "run")] {
        command.arg(flag).arg(scratch.path(path));
    }
    command.args("--storage-driver vfs --iptables=false --ip-forward=false --bridge none".split(' '));
    command
}

impl<'a> Engine<'a> {
    pub fn start(scratch: &'a Scratch) -> Self {
        let mut service = if is_podman() { podman(scratch) } else { dockerd(scratch) };
        service.args(if is_podman() { &["system", "service", "--time", "0"][..] } else { &["--host"] });
        service.arg(Self::address(scratch));
        let engine = Self { scratch, _service: Background::start(&mut service, &scratch.path("engine.log")) };
        eventually("the engine listens", || scratch.path("engine.sock").exists());

        fs::create_dir_all(scratch.path("image/bin")).unwrap();
        fs::copy("/bin/busybox", scratch.path("image/bin/sh")).unwrap();
        let archive = scratch.arg("image.tar");
        Ran::of(Command::new("tar").args(["-C", &scratch.arg("image"), "-cf", &archive, "."])).success();
        engine.client(&["import", &archive, "tiny"]).success();
        engine
    }

    pub fn address(scratch: &Scratch) -> String {
        format!("unix://{}", scratch.arg("engine.sock"))
    }

    /// Runs `docker` or `podman`.
    pub fn client(&self, arguments: &[&str]) -> Ran {
        let mut command = if is_podman() { podman(self.scratch) } else { Command::new("docker") };
        Ran::of(command.env("DOCKER_HOST", Self::address(self.scratch)).args(arguments))
    }

    /// Waits for its end, unless `flags` have `--detach`.
    pub fn run(&self, name: &str, flags: &[&str], script: &str) {
        let usual = "--network none --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 --log-driver json-file";
        let usual: Vec<&str> = usual.split(' ').collect();
        let ran =
            self.client(&[&["run", "--name", name], &usual[..], flags, &["tiny", "/bin/sh", "-c", script]].concat());
        assert!(!ran.stderr.contains("Error"), "{}", ran.stderr);
    }

    /// `podman logs` puts stamps inside long lines, so Podman's export is its own log file.
    pub fn export(&self, name: &str) -> Vec<u8> {
        if !is_podman() {
            return self.client(&["logs", "--timestamps", name]).success().into();
        }
        let path = self.client(&["inspect", "--format", "{{.HostConfig.LogConfig.Path}}", name]).success();
        fs::read(path.trim()).unwrap()
    }

    pub fn connect(&self, flags: &[&str]) -> Client {
        self.scratch.run(&["connect", "docker", "--socket", &self.scratch.arg("engine.sock"), "--yes"]).success();
        self.scratch.serve(&[&["--only", "logs"], flags].concat())
    }
}

impl Drop for Engine<'_> {
    fn drop(&mut self) {
        for id in self.client(&["ps", "--all", "--quiet"]).stdout.lines() {
            self.client(&["kill", id]);
            self.client(&["rm", "--force", id]);
        }
    }
}

fn main() -> std::process::ExitCode {
    cubby::run()
}

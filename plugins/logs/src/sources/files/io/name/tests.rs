use super::names_of;

#[test]
fn a_path_gives_its_service_and_the_names_that_selected_it_before() {
    let cases: &[(&str, &str, &[&str])] = &[
        ("/var/log/billing.log.2.gz", "billing", &[]),
        ("/var/log/billing-2025-12-12-10-11-12.log", "billing", &[]),
        ("/var/log/pump.log-20250312.xz", "pump", &[]),
        ("/var/log/nginx/error.log.1", "nginx", &["error"]),
        ("/var/log/httpd/access_log-20250312", "httpd", &["access_log"]),
        ("/srv/shop/storage/logs/App.log", "shop", &["App"]),
        ("/var/log/app.log", "app", &[]),
        ("/home/ann/logs/app.log", "app", &[]),
        ("/var/log/checkout/0.log", "checkout", &["0"]),
        ("/var/log/checkout/2025-03-12/0.log", "checkout", &["2025-03-12"]),
        ("/var/log/sshd/current", "sshd", &["current"]),
        ("/var/log/host-10.0.0.2.log", "host-10.0.0.2", &["host-10"]),
        ("/var/log/host-192.168.1.20.log.1.gz", "host-192.168.1.20", &["host-192"]),
        ("/var/log/ip-192-168-1-20-20250312.log", "ip-192-168-1-20", &["ip"]),
        ("/var/log/web1-10-0-0-2.1.log", "web1-10-0-0-2", &[]),
        ("/var/log/remote/10.0.0.2.log", "10.0.0.2", &["remote"]),
        ("/var/log/remote/10.0.0.2/error.log", "10.0.0.2", &["error"]),
        ("/home/ann/.pm2/logs/api-out.log", "api-out", &["api"]),
        ("/var/log/export.csv", "export", &["export.csv"]),
        ("/var/log/api.err.log", "api", &["api.err"]),
        ("/var/log/bundle.tar.gz/api.log", "api", &[]),
        ("/var/log/till/app.1.log.zip/app.1.log", "till", &["app"]),
    ];
    for (path, service, aliases) in cases {
        let names = names_of(path, "/var/log", None);
        assert_eq!(names.service, *service, "{path}");
        assert!(
            aliases.iter().all(|alias| names.aliases.iter().any(|name| name == alias)),
            "{path}: {:?}",
            names.aliases
        );
    }
}

#[test]
fn the_folders_are_those_below_the_grant() {
    assert_eq!(names_of("/logs/eu/web.tgz/nginx/x.log", "/logs", None).folders, ["eu", "nginx", "web", "web.tgz"]);
    assert!(names_of("/logs/x.log", "/logs/x.log", None).folders.is_empty());
}

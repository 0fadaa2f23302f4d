//! Compressed files and archives: whole, damaged and hostile.

use std::time::Duration;

use cubby_sdk::testing::Host;
use serde_json::json;

use super::packing::*;
use super::query;
use crate::sources::files::run_piece;

/// A zstd frame of blocks that each repeat one byte 131,072 times, with a window of 2 to the `window_log`.
fn zstd_run(byte: u8, mib: usize, window_log: u8) -> Vec<u8> {
    let mut frame = vec![0x28, 0xb5, 0x2f, 0xfd, 0, (window_log - 10) << 3];
    frame.extend([2, 0, 0x10, byte].repeat(8 * mib));
    frame.extend([1, 0, 0]);
    frame
}

/// Every kind of archive with these members, by its name.
fn archives(files: Files) -> Vec<(String, Vec<u8>)> {
    let mut archives = vec![("bundle.zip".into(), zip(files)), ("bundle.tar".into(), tar(files))];
    archives
        .extend(COMPRESSIONS.map(|(extension, compress)| (format!("bundle.tar.{extension}"), compress(&tar(files)))));
    archives
}

#[test]
fn every_compression_is_known_by_its_content_and_read_past_its_first_stream() {
    for (extension, compress) in COMPRESSIONS {
        let twice = compress(&errors(500)).repeat(2);
        let _folder = grant_tree(&[(&format!("pump.log.1.{extension}"), &twice), ("pump.log.2", &compress(ERROR))]);
        assert_total(&query(json!({"service": "pump"})), 1001, true);
    }
}

#[test]
fn members_have_their_own_names_services_and_times() {
    let long = format!("{}/worker.log", "deep".repeat(40));
    let rotated = gzip(ERROR);
    let members: Files = &[
        ("./api.log", ERROR),
        ("empty.log", b""),
        ("var/log/nginx/error.log.1.gz", &rotated),
        (&long, b"Mar  1 10:00:00 host worker[1]: no year\n"),
    ];
    for (name, bytes) in archives(members) {
        let folder = grant_tree(&[(&name, &bytes)]);
        let answer = query(json!({"order": "oldest"}));
        assert_total(&answer, 3, true);
        let expected = ["api.log", &long, "var/log/nginx/error.log.1.gz"].map(|member| format!("{name}/{member}"));
        assert_eq!(files_read(&answer, folder.path()), expected);
        assert_eq!(answer["summary"]["by_service"], json!({"api": 1, "nginx": 1, "worker": 1}));
        assert_eq!(answer["entries"][0]["timestamp"], "2025-03-01T10:00:00Z");
    }
}

#[test]
fn pieces_give_the_same_answer() {
    let log = errors(1500);
    let rotated = xz(&errors(700));
    for (name, bytes) in archives(&[("a.log", &log), ("b.log.1.xz", &rotated), ("c.log", &log)]) {
        let folder = grant_tree(&[(&name, &bytes), ("z.log.gz", &gzip(&errors(6000)))]);
        Host::new().read(folder.path()).pieces(4, run_piece).install();
        assert_total(&query(json!({})), 9700, true);
    }
}

#[test]
fn a_tar_of_many_members_is_not_unpacked_once_for_each() {
    let log = errors(10);
    let names: Vec<String> = (0..3000).map(|number| format!("job-{number}.log")).collect();
    let members: Vec<(&str, &[u8])> = names.iter().map(|name| (name.as_str(), &log[..])).collect();
    let folder = grant_tree(&[("jobs.tgz", &gzip(&tar(&members)))]);
    // Unpacking it for each member would be 4 GB of work.
    Host::new().read(folder.path()).pieces(4, run_piece).time_left(Duration::from_secs(60)).install();
    assert_total(&query(json!({})), 30_000, true);
}

#[test]
fn half_a_compressed_file_is_reported_and_its_start_is_counted() {
    for (extension, compress) in COMPRESSIONS {
        let whole = compress(&errors(16_000));
        let _folder = grant_tree(&[(&format!("cut.log.{extension}"), &whole[..whole.len() / 2])]);
        let answer = query(json!({}));
        assert_skipped(&answer, extension, "truncated");
        assert_eq!(answer["complete"], false);
        assert!((1..16_000).contains(&answer["total"].as_u64().unwrap()), "{extension}");
    }
}

#[test]
fn an_archive_that_is_cut_anywhere_is_incomplete() {
    let log = errors(20);
    for (name, bytes) in archives(&[("a.log", &log), ("b.log", &log)]) {
        // A plain tar may lack its last empty block. At 2,048 bytes, it ends with its first member.
        let end = if name == "bundle.tar" { bytes.len() - 512 } else { bytes.len() };
        let start = if name == "bundle.tar" { 512 } else { 16 };
        for length in (start..end).step_by(128) {
            let _folder = grant_tree(&[(&name, &bytes[..length])]);
            let answer = query(json!({}));
            assert_eq!(answer["complete"], false, "{name} {length}");
        }
    }
}

#[test]
fn damage_anywhere_causes_no_panic() {
    let mut random = fastrand::Rng::with_seed(7);
    let rounds = std::env::var("LOG_TEST_ROUNDS").map_or(40, |rounds| rounds.parse().unwrap());
    for (name, bytes) in archives(&[("a.log", &errors(30)), ("b.log.gz", &gzip(ERROR))]) {
        for _ in 0..rounds {
            let mut damaged = bytes.clone();
            for _ in 0..random.usize(1..4) {
                damaged[random.usize(..bytes.len())] = random.u8(..);
            }
            let _folder = grant_tree(&[(&name, &damaged)]);
            query(json!({}));
        }
    }
}

#[test]
fn zstd_with_a_long_window_is_read_as_far_as_memory_allows() {
    let mut long = zstd(&errors(5000));
    long[5] = (27 - 10) << 3;
    let _folder = grant_tree(&[("long.log.zst", &long)]);
    assert_total(&query(json!({})), 5000, true);

    let _folder = grant_tree(&[("long.tar.zst", &[zstd(&tar_start("core", 80)), zstd_run(1, 80, 27)].concat())]);
    let answer = query(json!({}));
    assert_total(&answer, 1, false);
    assert_skipped(&answer, "long.tar.zst", "--long");
}

/// A log, and then the header of a member of this many MiB.
fn tar_start(name: &str, mib: u64) -> Vec<u8> {
    let mut header = tar_header(mib << 20);
    header.set_path(name).unwrap();
    header.set_cksum();
    [&tar(&[("api.log", ERROR)])[..1024], header.as_bytes()].concat()
}

#[test]
fn a_bomb_in_a_tar_meets_the_limit() {
    let bomb = [zstd(&tar_start("bomb.js", 8000)), zstd_run(1, 8000, 20)].concat();
    let _folder = grant_tree(&[("bomb.tar.zst", &bomb)]);
    let answer = query(json!({}));
    assert_total(&answer, 1, false);
    assert_skipped(&answer, "bomb.tar.zst", "256 MiB");
}

#[test]
fn the_compressed_members_of_an_archive_share_the_limit() {
    let log = gzip(&errors(100));
    let bomb = [zstd(ERROR), zstd_run(b'x', 32, 20)].concat();
    let names: Vec<String> = (0..200).map(|number| format!("api.log.{number}.gz")).collect();
    let mut members: Vec<(&str, &[u8])> = names.iter().map(|name| (name.as_str(), &log[..])).collect();
    members.push(("bomb.log.zst", &bomb));
    let _folder = grant_tree(&[("logs.tar", &tar(&members))]);
    let answer = query(json!({"service": "api"}));
    assert_eq!(answer["total"], 20_000);
    assert_skipped(&query(json!({})), "bomb.log.zst", "decompression bomb");
}

#[test]
fn zeros_after_gzip_data_are_no_fault() {
    let _folder = grant_tree(&[("logs.tgz", &[gzip(&tar(&[("api.log", ERROR)])), vec![0; 3000]].concat())]);
    assert_total(&query(json!({})), 1, true);
}

#[test]
fn a_name_that_claims_gigabytes_is_not_read_into_memory() {
    let mut header = tar_header(8000 << 20);
    header.set_entry_type(tar::EntryType::GNULongName);
    header.set_cksum();
    let _folder = grant_tree(&[("name.tar.zst", &[zstd(header.as_bytes()), zstd_run(b'a', 8000, 20)].concat())]);
    assert_skipped(&query(json!({})), "name.tar.zst", "too long");
}

/// Overwrites a field of the last member's record in a zip's central directory.
fn patch_last_record(zip: &mut [u8], offset: usize, value: &[u8]) {
    let record = memchr::memmem::rfind(zip, b"PK\x01\x02").unwrap();
    zip[record + offset..][..value.len()].copy_from_slice(value);
}

#[test]
fn zip_members_that_cannot_be_read_are_said() {
    let (flags, method, size) = (8, 10, 24);
    let faults = [(flags, &[1_u8][..], "encrypted"), (method, &[98], "unsupported"), (size, &[0, 0, 0, 0xf0], "bomb")];
    for (offset, value, words) in faults {
        let mut bytes = zip(&[("good.log", ERROR), ("bad.log", ERROR)]);
        patch_last_record(&mut bytes, offset, value);
        let _folder = grant_tree(&[("bundle.zip", &bytes)]);
        let answer = query(json!({}));
        assert_total(&answer, 1, false);
        assert_skipped(&answer, "bundle.zip/bad.log", words);
    }
}

#[test]
fn a_zip_member_must_have_its_listed_size_and_checksum() {
    let (checksum, size) = (16, 24);
    for (offset, words) in [(checksum, "checksum"), (size, "longer")] {
        let mut bytes = zip(&[("bad.log", ERROR)]);
        patch_last_record(&mut bytes, offset, &[1, 0]);
        let _folder = grant_tree(&[("bundle.zip", &bytes)]);
        assert_skipped(&query(json!({})), "bundle.zip/bad.log", words);
    }
}

#[test]
fn an_archive_in_an_archive_is_reported_and_the_rest_is_read() {
    let inner = [zip(&[("x.log", ERROR)]), gzip(&tar(&[("x.log", ERROR)])), gzip(&gzip(ERROR))];
    for inner in inner {
        let _folder = grant_tree(&[("outer.zip", &zip(&[("inner", &inner), ("api.log", ERROR)]))]);
        let answer = query(json!({}));
        assert_total(&answer, 1, false);
        assert_skipped(&answer, "outer.zip/inner", "archive in an archive");
    }
}

#[test]
fn a_project_in_an_archive_is_judged_as_one_on_disk() {
    let members: Files = &[
        ("shop/.env", b"SALT=hush\n"),
        ("shop/data.json", b"{\"a\": 1}\n"),
        ("shop/log/development.log", ERROR),
        ("shop/node_modules/left/x.log", ERROR),
        ("shop/package.json", b"{}\n"),
        ("shop/vendor/x.txt", ERROR),
        ("__MACOSX/shop/._development.log", b"\0\x05\x16\x07"),
    ];
    let folder = grant_tree(&[("shop.zip", &zip(members)), ("lib.jar", &zip(&[("x.log", ERROR)]))]);
    let answer = query(json!({}));
    assert_total(&answer, 1, true);
    assert_eq!(files_read(&answer, folder.path()), ["shop.zip/shop/log/development.log"]);
}

#[test]
fn a_log_beside_its_compressed_copy_counts_once() {
    let log = errors(3000);
    for (extension, compress) in COMPRESSIONS {
        let (name, whole) = (format!("app.log.1.{extension}"), compress(&log));
        for length in [0, 12, whole.len() / 2, whole.len()] {
            let _folder = grant_tree(&[("app.log.1", &log), (&name, &whole[..length])]);
            assert_total(&query(json!({})), 3000, true);
        }
        // While it is being unpacked, it is the plain file that is half written.
        let _folder = grant_tree(&[(&name, &whole), ("app.log.1", &log[..log.len() / 2])]);
        assert_total(&query(json!({})), 3000, true);
    }
}

#[test]
fn different_logs_with_such_names_both_count() {
    let _folder = grant_tree(&[("app.log", &[ERROR, &errors(1)].concat()), ("app.log.gz", &gzip(&ERROR.repeat(2)))]);
    assert_total(&query(json!({})), 4, true);
}

#[test]
fn an_archive_beside_what_was_unpacked_from_it_counts_once() {
    let bundle =
        gzip(&tar(&[("api.log", ERROR), ("db.log", ERROR), ("web.log.1", ERROR), ("web.log.1.gz", &gzip(ERROR))]));
    let _folder = grant_tree(&[("bundle.tgz", &bundle), ("api.log", ERROR), ("bundle/db.log", ERROR)]);
    assert_total(&query(json!({})), 3, true);
}

#[test]
fn the_longer_of_two_copies_is_counted_however_late_they_part() {
    let (_, compress) = COMPRESSIONS[0];
    let _folder = grant_tree(&[("api.log", &errors(30_000)), ("api.log.gz", &compress(&errors(31_000)))]);
    assert_eq!(query(json!({"limit": 0}))["total"], 31_000);
}

#[test]
fn an_archive_is_read_whatever_it_is_called_and_once_beside_its_like() {
    let log = errors(20);
    let made = archives(&[("logs/api.log", &log)]);
    let renamed: Vec<String> = made.iter().map(|(name, _)| name.replace("bundle", "package")).collect();
    let mut files: Vec<(&str, &[u8])> =
        renamed.iter().zip(&made).map(|(name, (_, bytes))| (&name[..], &bytes[..])).collect();
    for _ in 0..2 {
        let _folder = grant_tree(&files);
        let answer = query(json!({}));
        assert_eq!((&answer["total"], &answer["complete"]), (&json!(20), &json!(true)));
        files.push(("api.log", &log));
    }
}

//! Downloads a plugin from a URL.

use anyhow::{Result, ensure};
use reqwest::redirect::{Action, Attempt, Policy};
use url::Url;

use super::{SizeLimit, is_loopback, receive};
use crate::install::http::{download_client, explain};

pub fn parse(text: &str) -> Result<Url> {
    let url = Url::parse(text)?;
    ensure!(is_protected(&url), "a plugin sent over http:// could be modified in transit; use https://");
    ensure!(
        url.username().is_empty() && url.password().is_none(),
        "the URL contains credentials, which would be recorded in the config; download the file yourself and add that"
    );
    Ok(url)
}

pub async fn download(url: &Url, limit: &SizeLimit) -> Result<Vec<u8>> {
    let client = download_client(is_loopback(url), Policy::custom(follow))?;
    let response = client.get(url.clone()).send().await.map_err(explain)?;
    let status = response.status();
    ensure!(status.is_success(), "the server answered {status}; check the URL, and that it needs no login");
    let size = response.content_length();
    receive(response.bytes_stream(), size, |found| limit.check(found)).await
}

fn follow(attempt: Attempt) -> Action {
    let leaves_tls = attempt.url().scheme() != "https" && attempt.previous().iter().any(|url| url.scheme() == "https");
    if leaves_tls || !is_protected(attempt.url()) {
        attempt.error("it redirects to a URL that is not https://")
    } else {
        Policy::default().redirect(attempt)
    }
}

fn is_protected(url: &Url) -> bool {
    url.scheme() == "https" || is_loopback(url)
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn plain_http_is_for_this_machine_only() {
        for url in ["https://example.com/a", "http://localhost:1/a", "http://127.0.0.1/a", "http://[::1]:1/a"] {
            assert!(parse(url).is_ok(), "{url}");
        }
        for url in ["http://example.com/a", "http://localhost.example.com/a", "http://127.0.0.1.example.com/a"] {
            assert!(parse(url).unwrap_err().to_string().contains("use https://"), "{url}");
        }
    }
}

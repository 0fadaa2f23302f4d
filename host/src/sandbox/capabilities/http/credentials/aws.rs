//! AWS's Signature Version 4.

use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use aws_credential_types::Credentials;
use aws_sigv4::http_request::{PayloadChecksumKind, SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use bytes::Bytes;
use serde::Deserialize;

use super::headers::set_header;
use crate::model::AwsScope;

/// The signer escapes the URL again, which can treble it, and panics past 64 KiB.
const MAX_URL_BYTES: usize = 16 << 10;
/// The signature's own headers, which a guest may not choose.
const OWN_HEADERS: [&str; 4] = ["authorization", "x-amz-date", "x-amz-security-token", "x-amz-content-sha256"];

#[derive(Clone)]
pub struct Signer {
    key: Credentials,
    scope: AwsScope,
}

/// What `aws configure export-credentials` prints, as any `credential_process` does.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Exported {
    access_key_id: String,
    secret_access_key: String,
    session_token: Option<String>,
}

impl Exported {
    fn from_joined(text: &str) -> Option<Self> {
        let mut parts = text.splitn(3, ':').map(String::from);
        let key = Self { access_key_id: parts.next()?, secret_access_key: parts.next()?, session_token: parts.next() };
        key.access_key_id.bytes().all(|byte| byte.is_ascii_alphanumeric()).then_some(key)
    }
}

impl Signer {
    pub fn new(secret: &str, scope: &AwsScope) -> Result<Self> {
        let Exported { access_key_id, secret_access_key, session_token } = serde_json::from_str(secret)
            .ok()
            .or_else(|| Exported::from_joined(secret))
            .context("it must be KEY_ID:SECRET_KEY, or what `aws configure export-credentials` prints")?;
        let session_token = session_token.filter(|token| !token.is_empty());
        let key = Credentials::new(access_key_id, secret_access_key, session_token, None, "cubby");
        Ok(Self { key, scope: scope.clone() })
    }

    pub fn session_token(&self) -> Option<&str> {
        self.key.session_token()
    }

    /// Gives the request this body, and signs it.
    pub fn sign(&self, request: &mut reqwest::Request, body: Bytes, time: SystemTime) -> Result<()> {
        ensure!(request.url().as_str().len() <= MAX_URL_BYTES, "a signed URL may be at most {MAX_URL_BYTES} bytes");
        for name in OWN_HEADERS {
            request.headers_mut().remove(name);
        }
        let mut settings = SigningSettings::default();
        // Some services need the body's hash in a header, and the others ignore it.
        settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
        let identity = self.key.clone().into();
        let params = SigningParams::builder().identity(&identity).region(&self.scope.region).name(&self.scope.service);
        let params = params.time(time).settings(settings).build()?.into();
        let mut headers = Vec::new();
        for (name, value) in request.headers() {
            headers.push((name.as_str(), value.to_str().context("a header is not ASCII")?));
        }
        let (method, url) = (request.method().as_str(), request.url().as_str());
        let signable = SignableRequest::new(method, url, headers.into_iter(), SignableBody::Bytes(&body))?;
        let (instructions, _) = sign(signable, &params)?.into_parts();
        for (name, value) in instructions.headers() {
            set_header(request, name.parse()?, value)?;
        }
        *request.body_mut() = (!body.is_empty()).then(|| body.into());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The inputs and the signatures are those that AWS publishes: the first is in its signing test suite, and the
    /// others in S3's "Signature Calculations for the Authorization Header".
    #[test]
    fn signatures_match_the_published_examples() {
        let suite = ("AKIDEXAMPLE:wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY", "service", "2015-08-30T12:36:00Z");
        let exported = r#"{"Version": 1, "AccessKeyId": "AKIAIOSFODNN7EXAMPLE",
                           "SecretAccessKey": "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"}"#;
        let s3 = (exported, "s3", "2013-05-24T00:00:00Z");
        let form = [("content-type", "application/x-www-form-urlencoded"), ("content-length", "13")];
        let forged = [("x-amz-date", "19990101T000000Z"), ("x-amz-security-token", "the guest's")];
        let bucket = |target: &str| format!("GET https://examplebucket.s3.amazonaws.com{target}");
        for ((secret, service, time), line, headers, body, signature) in [
            (
                suite,
                "POST https://example.amazonaws.com/".into(),
                &form[..],
                "Param1=value1",
                "d3875051da38690788ef43de4db0d8f280229d82040bfac253562e56c3f20e0b",
            ),
            (
                s3,
                bucket("/test.txt"),
                &[("range", "bytes=0-9")],
                "",
                "f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41",
            ),
            (s3, bucket("/?lifecycle"), &[], "", "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543"),
            (
                s3,
                bucket("/?prefix=J&max-keys=2"),
                &forged,
                "",
                "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7",
            ),
        ] {
            let (method, url) = line.split_once(' ').unwrap();
            let mut request = reqwest::Request::new(method.parse().unwrap(), url.parse().unwrap());
            for (name, value) in headers {
                request.headers_mut().insert(*name, value.parse().unwrap());
            }
            let signer = Signer::new(secret, &format!("us-east-1/{service}").parse().unwrap()).unwrap();
            signer.sign(&mut request, body.into(), humantime::parse_rfc3339(time).unwrap()).unwrap();
            let header = request.headers()["authorization"].to_str().unwrap();
            assert!(header.ends_with(&format!("Signature={signature}")), "{line}: {header}");
        }
    }
}

use super::*;

const CONFIG: &str = "\
apiVersion: v1
current-context: shop
preferences: {}
clusters:
- name: prod
  cluster:
    server: https://k8s.example.com:6443/prefix
    certificate-authority: certs/ca.pem
contexts:
- name: shop
  context: {cluster: prod, user: ann, namespace: shop}
- name: eks
  context: {cluster: prod, user: eks}
users:
- name: ann
  user:
    token: hunter2
- name: eks
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: aws
      args: [eks, get-token]
      env: null
";

fn read_texts(texts: &[&[u8]], name: Option<&str>) -> Result<KubeContext> {
    let folder = tempfile::tempdir().unwrap();
    let mut files = vec![folder.path().join("missing")];
    for (number, text) in texts.iter().enumerate() {
        files.push(folder.path().join(number.to_string()));
        fs::write(files.last().unwrap(), text).unwrap();
    }
    KubeContext::read(&files, name)
}

#[test]
fn a_kubeconfig_is_read_as_tools_and_editors_save_it() {
    let utf16: Vec<u8> = format!("\u{feff}{CONFIG}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = format!("\u{feff}---\n{CONFIG}").replace('\n', "\r\n");
    for text in [CONFIG.as_bytes(), windows.as_bytes(), &utf16] {
        let context = read_texts(&[b"", b"clusters: null\ncurrent-context: ''", text], None).unwrap();
        assert_eq!((&*context.namespace, context.server.path()), ("shop", "/prefix"));
        assert_eq!(context.token().unwrap().unwrap(), "hunter2");
        assert!(context.ca_file().unwrap().is_absolute());
    }
}

#[test]
fn the_first_file_that_has_a_name_wins() {
    let context = read_texts(&[b"{\"current-context\": \"eks\"}", CONFIG.as_bytes()], None).unwrap();
    assert_eq!(context.command().unwrap().to_string(), "aws eks get-token");
    assert_eq!(context.namespace, "default");
}

#[test]
fn a_fault_is_named_and_quotes_no_secret() {
    for (text, name, cause) in [
        (CONFIG.to_owned(), Some("staging"), "from: shop, eks"),
        (CONFIG.replace("    token: hunter2", "    token: [hunter2"), None, "is not a valid kubeconfig"),
        (CONFIG.replace("token: hunter2", "exec: hunter2"), None, "line 17"),
        (
            CONFIG.replace("certificate-authority: certs/ca.pem", "insecure-skip-tls-verify: true"),
            None,
            "insecure-skip",
        ),
        (CONFIG.replace("user: ann,", "user: bob,"), None, "no user \"bob\""),
    ] {
        let error = format!("{:#}", read_texts(&[text.as_bytes()], name).err().unwrap());
        assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
    }
}

//! Why arguments make no request.

#[derive(Debug, thiserror::Error)]
pub enum ArgumentError {
    #[error("{operation} has no argument {name:?}. It takes: {known}.")]
    Unknown { operation: String, name: String, known: String },
    #[error("{operation} needs {missing}. It takes: {known}.")]
    Missing { operation: String, missing: String, known: String },
    #[error("{name} must be {wanted}.")]
    Invalid { name: String, wanted: String },
    #[error(
        "{0} goes in the path, where an empty value, `.` or `..` would lead to another operation. Nothing was sent."
    )]
    LeavesPath(String),
    #[error(
        "With those arguments the path is that of another operation, {0}. Nothing was sent. Call that one instead."
    )]
    OtherOperation(String),
    #[error("The query's {0} says which operation this is, so no argument can set it. Nothing was sent.")]
    FixedQuery(String),
    #[error("{0} is empty, and the API would not see it at all, which may mean everything. Nothing was sent.")]
    Vanishes(String),
    #[error("The link in _next_page sets the whole query, so leave out either that or {0}.")]
    BesideNextPage(String),
    #[error("{0} goes in a header, which holds only printable ASCII on one line. Nothing was sent.")]
    NotHeaderText(String),
    #[error("The API separates the items of {name} with {delimiter:?}, so an item cannot hold that. Nothing was sent.")]
    HoldsDelimiter { name: String, delimiter: &'static str },
    #[error(
        "{0} is a file: give its text, or an object with `text` or `base64`, and any `filename` and `content_type`."
    )]
    NotFile(String),
    #[error("The `base64` of {0} is not valid: {1}.")]
    NotBase64(String, base64::DecodeError),
}

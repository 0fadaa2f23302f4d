//! An HTTP API as tools.
//!
//! With no API attached, it answers only `convert`, which turns an OpenAPI document into the files of [`storage`].
//! With those files attached, the tools are the API's, and a call reads only the operation that it needs.

mod api;
mod convert;
mod manifest;
mod reply;
mod request;
mod scope;
mod search;
mod settings;
mod storage;
mod target;
mod template;
mod text;
mod tools;

use cubby_sdk::Access;

cubby_sdk::export!(
    other_tools: tools::run,
    settings: settings::Settings,
    configure: manifest::configure,
    access: [Access::http("Reads from the API").setting(settings::BASE_URL).methods(&api::READING_METHODS)],
);

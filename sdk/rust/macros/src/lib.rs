//! The macros of `cubby-sdk`. Use them through that crate.

mod export;
mod function;

use proc_macro::TokenStream;
use quote::quote;
use syn::parse_macro_input;

/// Makes a function a tool. Its name is the tool's name, and its doc comment the description.
///
/// The function takes one [`macro@arguments`] struct, or nothing. The options are `name = ".."`,
/// `title = ".."`, `extra = "{JSON}"` (icons, `_meta`), and the hints `read_only`, `destructive`,
/// `idempotent` and `open_world`. A hint that is left out is published as false.
#[proc_macro_attribute]
pub fn tool(options: TokenStream, item: TokenStream) -> TokenStream {
    let item = parse_macro_input!(item);
    finish(function::expand(function::Kind::Tool, options.into(), item))
}

/// Makes a function a prompt. Its arguments are strings, and an `Option` is optional.
///
/// The options are `name = ".."`, `title = ".."` and `extra = "{JSON}"`.
#[proc_macro_attribute]
pub fn prompt(options: TokenStream, item: TokenStream) -> TokenStream {
    let item = parse_macro_input!(item);
    finish(function::expand(function::Kind::Prompt, options.into(), item))
}

/// Marks a type that the plugin receives: arguments, settings, or a form's values.
///
/// Doc comments become descriptions, and an unknown field is an error. Enum cases are spelled
/// in `snake_case`. `#[serde(..)]` and `#[schemars(..)]` attributes work as usual. The
/// `#[default]` case of an enum is published in the schema.
#[proc_macro_attribute]
pub fn arguments(_: TokenStream, item: TokenStream) -> TokenStream {
    let item = parse_macro_input!(item);
    // schemars silently leaves out a default that it cannot serialize.
    let also = has_default_case_to_serialize(&item).then(|| quote!(, ::cubby_sdk::serde::Serialize));
    with_schema(quote!(Deserialize #also), quote!(deny_unknown_fields), item)
}

/// Marks a type that a tool returns inside `Structured`. Enum cases are spelled in `snake_case`.
#[proc_macro_attribute]
pub fn output(_: TokenStream, item: TokenStream) -> TokenStream {
    with_schema(quote!(Serialize), quote!(), parse_macro_input!(item))
}

/// Exports the plugin. Use it once, with any of these keys:
///
/// | Key | Value |
/// |---|---|
/// | `tools`, `prompts` | A list of `#[tool]` or `#[prompt]` functions |
/// | `other_tools` | A `fn(&str, Map<String, Value>)` that returns what a tool does. It serves the tools that `configure` adds, by name. |
/// | `resources` | A type that implements `Resources` |
/// | `completions` | A `fn(&CompletionRequest) -> Result<Vec<String>>` |
/// | `pieces` | A `fn(&[u8]) -> Result<Vec<u8>>` that serves `parallel::run` |
/// | `settings` | An `#[arguments]` struct |
/// | `configure` | A `fn(Manifest) -> Result<Manifest>` that fits the description to the settings. It needs the feature `configure`. |
/// | `access` | A list of `Access` requests |
/// | `commands` | A list of `command::Command`s |
/// | `recipes` | A list of `recipe::Recipe`s, for `cubby connect` |
/// | `check` | A `fn(&doctor::Setup) -> Result<Vec<doctor::Finding>>` that `cubby doctor` runs |
/// | `name` | By default the crate's name, less any leading `cubby-plugin-` |
#[proc_macro]
pub fn export(input: TokenStream) -> TokenStream {
    export::expand(parse_macro_input!(input)).into()
}

fn has_default_case_to_serialize(item: &syn::DeriveInput) -> bool {
    let syn::Data::Enum(cases) = &item.data else { return false };
    let has_default = cases.variants.iter().flat_map(|case| &case.attrs).any(|attr| attr.path().is_ident("default"));
    let is_plain = cases.variants.iter().all(|case| case.fields.is_empty());
    let mut derives = item.attrs.iter().filter(|attr| attr.path().is_ident("derive"));
    has_default && is_plain && !derives.any(|attr| quote!(#attr).to_string().contains("Serialize"))
}

fn with_schema(
    direction: proc_macro2::TokenStream,
    struct_option: proc_macro2::TokenStream,
    item: syn::DeriveInput,
) -> TokenStream {
    let option = match item.data {
        syn::Data::Enum(_) => quote!(rename_all = "snake_case"),
        _ => struct_option,
    };
    quote! {
        #[derive(::cubby_sdk::serde::#direction, ::cubby_sdk::schemars::JsonSchema)]
        #[serde(crate = "::cubby_sdk::serde", #option)]
        #[schemars(crate = "::cubby_sdk::schemars")]
        #item
    }
    .into()
}

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}

//! Generated from the WIT. Each export has a world of its own, so that a plugin exports only
//! what it implements.
#![allow(missing_docs, clippy::all, clippy::undocumented_unsafe_blocks)]

pub use imports::cubby::plugin::types;

pub mod imports {
    wit_bindgen::generate!({
        path: "wit",
        inline: "package cubby:sdk; world imports {
            import cubby:plugin/types@1.1.0;
            import cubby:plugin/call@1.1.0;
            import cubby:plugin/hosts@1.1.0;
            import cubby:plugin/store@1.1.0;
            import cubby:plugin/parallel@1.1.0;
        }",
        world: "cubby:sdk/imports",
        generate_all,
        generate_unused_types: true,
        additional_derives: [PartialEq, serde::Serialize, serde::Deserialize],
    });
}

macro_rules! export_world {
    ($module:ident, $world:literal) => {
        pub mod $module {
            wit_bindgen::generate!({
                path: "wit",
                inline: $world,
                with: { "cubby:plugin/types@1.1.0": crate::bindings::types },
                generate_all,
                pub_export_macro: true,
            });
        }
    };
}

// `configured` uses a type of `about`, so one world must export both, and a crate can generate `about` only once.
#[cfg(feature = "configure")]
export_world!(
    about,
    "package cubby:sdk; world about { export cubby:plugin/about@1.1.0; export cubby:plugin/configured@1.1.0; }"
);
#[cfg(not(feature = "configure"))]
export_world!(about, "package cubby:sdk; world about { export cubby:plugin/about@1.1.0; }");
export_world!(tools, "package cubby:sdk; world tools { export cubby:plugin/tools@1.1.0; }");
export_world!(resources, "package cubby:sdk; world resources { export cubby:plugin/resources@1.1.0; }");
export_world!(prompts, "package cubby:sdk; world prompts { export cubby:plugin/prompts@1.1.0; }");
export_world!(completions, "package cubby:sdk; world completions { export cubby:plugin/completions@1.1.0; }");
export_world!(pieces, "package cubby:sdk; world pieces { export cubby:plugin/pieces@1.1.0; }");

/// Implements `configured` with the function that `export!` was given. With none, the description stays as it is.
#[cfg(feature = "configure")]
#[doc(hidden)]
#[macro_export]
macro_rules! __configure {
    ($plugin:ty) => {
        $crate::__configure!($plugin, $crate::Result::Ok);
    };
    ($plugin:ty, $function:path) => {
        impl $crate::__private::bindings::about::exports::cubby::plugin::configured::Guest for $plugin {
            fn describe() -> $crate::__private::Reply<$crate::Manifest> {
                use $crate::__private::bindings::about::exports::cubby::plugin::about::Guest;
                let configured: $crate::Result<$crate::Manifest> = $function(<Self as Guest>::describe());
                configured.map_err(Into::into)
            }
        }
    };
}

#[cfg(not(feature = "configure"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __configure {
    ($plugin:ty) => {};
    ($plugin:ty, $function:path) => {
        compile_error!(
            "`configure` needs the feature of that name. Add `features = [\"configure\"]` to cubby-sdk in Cargo.toml"
        );
    };
}

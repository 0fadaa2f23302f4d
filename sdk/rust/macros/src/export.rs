//! `export!`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, Ident, Path, Result, Token, Type};

#[derive(Default)]
pub struct Exports {
    name: Option<Expr>,
    tools: Vec<Path>,
    other_tools: Option<Path>,
    prompts: Vec<Path>,
    resources: Option<Type>,
    completions: Option<Path>,
    pieces: Option<Path>,
    settings: Option<Type>,
    configure: Option<Path>,
    access: Vec<Expr>,
    commands: Vec<Expr>,
    recipes: Vec<Expr>,
    check: Option<Path>,
}

impl Parse for Exports {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut exports = Self::default();
        while !input.is_empty() {
            let key: Ident = input.parse()?;
            input.parse::<Token![:]>()?;
            match key.to_string().as_str() {
                "name" => exports.name = Some(input.parse()?),
                "tools" => exports.tools.extend(list::<Path>(input)?),
                "other_tools" => exports.other_tools = Some(input.parse()?),
                "prompts" => exports.prompts.extend(list::<Path>(input)?),
                "resources" => exports.resources = Some(input.parse()?),
                "completions" => exports.completions = Some(input.parse()?),
                "pieces" => exports.pieces = Some(input.parse()?),
                "settings" => exports.settings = Some(input.parse()?),
                "configure" => exports.configure = Some(input.parse()?),
                "access" => exports.access.extend(list::<Expr>(input)?),
                "commands" => exports.commands.extend(list::<Expr>(input)?),
                "recipes" => exports.recipes.extend(list::<Expr>(input)?),
                "check" => exports.check = Some(input.parse()?),
                _ => {
                    let known = "tools, other_tools, prompts, resources, completions, pieces, settings, configure, access, commands, recipes, check or name";
                    return Err(Error::new_spanned(key, format!("expected {known}")));
                }
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(exports)
    }
}

fn list<T: Parse>(input: ParseStream) -> Result<impl Iterator<Item = T> + use<T>> {
    let items;
    syn::bracketed!(items in input);
    Ok(items.parse_terminated(T::parse, Token![,])?.into_iter())
}

pub fn expand(exports: Exports) -> TokenStream {
    let Exports {
        name,
        tools,
        other_tools,
        prompts,
        resources,
        completions,
        pieces,
        settings,
        configure,
        access,
        commands,
        recipes,
        check,
    } = exports;
    let name = name.map_or(quote!(env!("CARGO_PKG_NAME").trim_start_matches("cubby-plugin-")), |name| quote!(#name));
    let settings_schema = settings.map_or(quote!(None), |ty| quote!(Some(__sdk::input_schema::<#ty>())));
    let extra = if commands.is_empty() && recipes.is_empty() && check.is_none() && resources.is_none() {
        quote!(None)
    } else {
        let check = check.as_ref().map_or(quote!(None), |_| quote!(Some(::cubby_sdk::doctor::TOOL)));
        let fixed_resources = resources.as_ref().map_or(quote!(None), |ty| quote!(__sdk::fixed_resources::<#ty>()));
        quote! {
            ::cubby_sdk::serde_json::to_string(&__sdk::ManifestExtra {
                commands: vec![#(#commands),*],
                recipes: vec![#(#recipes),*],
                check: #check,
                fixed_resources: #fixed_resources,
            })
            .ok()
        }
    };

    let mut interfaces = vec![interface(
        "about",
        quote! {
            fn describe() -> __sdk::Manifest {
                __sdk::Manifest {
                    name: (#name).into(),
                    version: env!("CARGO_PKG_VERSION").into(),
                    description: env!("CARGO_PKG_DESCRIPTION").into(),
                    tools: vec![#(__sdk::describe_tool::<#tools>()),*],
                    prompts: vec![#(__sdk::describe_prompt::<#prompts>()),*],
                    settings_schema: #settings_schema,
                    access: vec![#((#access).into()),*],
                    extra: #extra,
                }
            }
        },
    )];
    if !tools.is_empty() || other_tools.is_some() || check.is_some() {
        let call_other = |function| quote!(__sdk::call_other_tool(#function, &name, &arguments, round));
        let otherwise = other_tools.map_or_else(|| not_found("tool"), call_other);
        let dispatch = dispatch(&tools, quote!(call_tool), otherwise);
        let run_check = check.map(|function| {
            quote! {
                if name == ::cubby_sdk::doctor::TOOL {
                    return ::cubby_sdk::doctor::run(#function, &arguments);
                }
            }
        });
        interfaces.push(interface(
            "tools",
            quote! {
                fn call_tool(name: String, arguments: String, round: __sdk::Round) -> __sdk::Reply<__sdk::ToolOutcome> {
                    #run_check
                    #dispatch
                }
            },
        ));
    }
    if !prompts.is_empty() {
        let dispatch = dispatch(&prompts, quote!(get_prompt), not_found("prompt"));
        interfaces.push(interface(
            "prompts",
            quote! {
                fn get_prompt(name: String, arguments: Vec<(String, String)>, round: __sdk::Round) -> __sdk::Reply<__sdk::PromptOutcome> {
                    #dispatch
                }
            },
        ));
    }
    interfaces.push(match configure {
        Some(function) => quote!(::cubby_sdk::__configure!(CubbyPlugin, #function);),
        None => quote!(::cubby_sdk::__configure!(CubbyPlugin);),
    });
    interfaces.extend(resources.map(|ty| {
        let functions = quote! {
            fn list_resources() -> __sdk::Reply<::cubby_sdk::Listing> {
                <#ty as ::cubby_sdk::Resources>::list().map_err(Into::into)
            }
            fn read_resource(uri: String, round: __sdk::Round) -> __sdk::Reply<__sdk::ReadOutcome> {
                __sdk::read_resource::<#ty>(&uri, round)
            }
        };
        interface("resources", functions)
    }));
    interfaces.extend(completions.map(|function| {
        let functions = quote! {
            fn complete(request: ::cubby_sdk::CompletionRequest) -> __sdk::Reply<__sdk::Completion> {
                Ok(__sdk::Completion { values: #function(&request)?, extra: None })
            }
        };
        interface("completions", functions)
    }));
    interfaces.extend(pieces.map(|function| {
        let functions = quote! {
            fn run_piece(input: Vec<u8>) -> __sdk::Reply<Vec<u8>> {
                #function(&input).map_err(Into::into)
            }
        };
        interface("pieces", functions)
    }));

    quote! {
        #[doc(hidden)]
        pub struct CubbyPlugin;

        const _: () = {
            use ::cubby_sdk::__private as __sdk;
            #(#interfaces)*
        };
    }
}

fn dispatch(functions: &[Path], run: TokenStream, otherwise: TokenStream) -> TokenStream {
    quote! {
        #(if name == <#functions as __sdk::Function>::NAME {
            return __sdk::#run::<#functions>(arguments, round);
        })*
        #otherwise
    }
}

fn not_found(noun: &str) -> TokenStream {
    quote!(Err(::cubby_sdk::Error::not_found(format!("no {} named {name}", #noun)).into()))
}

/// A native build implements the interface too, so that tests and lints see the same code.
fn interface(name: &str, functions: TokenStream) -> TokenStream {
    let module = quote::format_ident!("{name}");
    quote! {
        impl __sdk::bindings::#module::exports::cubby::plugin::#module::Guest for CubbyPlugin {
            #functions
        }
        #[cfg(target_family = "wasm")]
        __sdk::bindings::#module::export!(CubbyPlugin with_types_in __sdk::bindings::#module);
    }
}

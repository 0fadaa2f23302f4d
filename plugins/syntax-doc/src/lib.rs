//! Serves the log query syntax, and any documents that the user grants, as resources.

mod document;
mod outline;
mod shelf;
#[cfg(test)]
mod tests;
mod uri;

use cubby_sdk::{Access, CompletionRequest, Error, Listing, ReadResult, Resources, Result, call};
use cubby_sdk::{ResourceContents, ResourceInfo, ResourceTemplate};

use crate::shelf::Shelf;

const SYNTAX: &str = include_str!("../../../resources/log-query-syntax.md");
const SYNTAX_FILE: &str = "log-query-syntax.md";
const MARKDOWN: &str = "text/markdown";
/// Documents past this many are left out of the list, and can still be read.
const MAX_LISTED: usize = 500;

struct Documents;

impl Resources for Documents {
    fn list() -> Result<Listing> {
        let syntax = ResourceInfo::new(uri::from_name(SYNTAX_FILE), "log-query-syntax")
            .title("Log query syntax")
            .description(
                "Read this before you first call query_logs, and when a query is invalid or finds nothing. It gives \
                 the fields, the syntax of times, levels and keywords, what an empty result means, and the order in \
                 which to investigate.",
            )
            .mime_type(MARKDOWN)
            .size(SYNTAX.len() as u64);
        let mut listing = Listing::new(vec![syntax]);

        let shelf = shelf();
        if shelf.grants().is_empty() {
            return Ok(listing);
        }
        let mut documents = shelf.documents();
        listing.resources.extend(documents.by_ref().take(MAX_LISTED).map(|(name, path)| document::info(&name, &path)));
        let mut description = "One of the team's own guides and runbooks, by its relative path.".to_owned();
        if documents.next().is_some() {
            description += &format!(" Only the first {MAX_LISTED} are listed; read the others this way.");
        }
        let template = ResourceTemplate::new(uri::TEMPLATE, "document").title("Team document").description(description);
        Ok(shelf.grants().iter().fold(listing.template(template), Listing::depends_on))
    }

    fn read(uri: &str) -> Result<ReadResult> {
        let missing = || Error::not_found(format!("No document has the URI {uri}. List the resources to see them."));
        let name = uri::to_name(uri).ok_or_else(missing)?;
        if name == SYNTAX_FILE {
            return Ok(ResourceContents::text(uri, MARKDOWN, SYNTAX).into());
        }
        let path = shelf().locate(&name).ok_or_else(missing)?;
        Ok(ReadResult::from(document::contents(uri, &path)?).depends_on(path.to_string_lossy()))
    }
}

fn complete_path(request: &CompletionRequest) -> Result<Vec<String>> {
    let typed = request.value.to_lowercase();
    let shelf = shelf();
    let names = shelf.documents().map(|(name, _)| name);
    Ok(names.filter(|name| name.to_lowercase().contains(&typed)).take(MAX_LISTED).collect())
}

fn shelf() -> Shelf {
    Shelf::new(call::granted_paths().into_iter().map(|granted| granted.path).collect(), SYNTAX_FILE)
}

cubby_sdk::export!(
    resources: Documents,
    completions: complete_path,
    access: [Access::read("Serves your own guides and runbooks as resources").optional()],
);

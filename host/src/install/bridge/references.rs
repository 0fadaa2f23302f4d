//! Decides which references are followed. Nothing is fetched from a place before the user agrees to it.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::convert::Need;
use super::location::Location;
use super::place::Place;
use crate::policy::Protected;
use crate::text::{one_line, shell_word, shorten};

/// One document's mention of another.
pub struct Reference {
    /// As the bridge asked for it.
    pub url: String,
    pub target: Location,
    /// Such as `the reference at #/a/b`.
    name: String,
}

impl Reference {
    pub fn new(Need { url, place }: Need) -> Result<Self> {
        let name = format!("the reference at {}", shorten(&one_line(&place), 300));
        let target = Location::from_url(&url).with_context(|| format!("{name} cannot be followed"))?;
        Ok(Self { url, target: target.with_links_resolved(), name })
    }

    pub fn describe(&self) -> String {
        format!("{} leads to {}", self.name, shorten(&one_line(&self.target.to_string()), 300))
    }
}

/// A place that the user has yet to agree to.
pub struct Question {
    pub place: Place,
    /// The first reference that leads there, as a clause.
    pub reason: String,
}

/// Says whether the user agrees to all of them.
type Ask = fn(&[Question]) -> Result<bool>;

/// The default agrees to nothing.
#[derive(Clone, Default)]
pub struct Agreement {
    /// Those that the user agrees to along the way are added.
    pub places: Vec<Place>,
    /// To the root document's own folder or origin too.
    pub to_own_place: bool,
    /// Set if there is a person to ask.
    pub ask: Option<Ask>,
    /// Never read, whatever is agreed.
    pub protected: Arc<Protected>,
}

impl Agreement {
    pub(super) fn covers(&self, document: &Location) -> bool {
        self.places.iter().any(|place| place.holds(document))
    }

    /// Fails unless all of these may be fetched. `own` is the root document's place.
    pub(super) fn obtain(&mut self, references: &[Reference], own: &Place) -> Result<()> {
        let mut questions: Vec<Question> = Vec::new();
        for reference in references {
            let target = &reference.target;
            if let Location::File(path) = target
                && let Err(overlap) = self.protected.check(path, false)
            {
                bail!("{}, which Cubby never reads for a plugin: {overlap}", reference.describe());
            }
            if self.covers(target) || questions.iter().any(|question| question.place.holds(target)) {
                continue;
            }
            let place = if own.holds(target) { own.clone() } else { Place::of(target) };
            ensure!(place.holds(target), "{}, which does not exist", reference.describe());
            if place == *own && self.to_own_place {
                self.places.push(place);
            } else {
                questions.push(Question { place, reason: reference.describe() });
            }
        }
        let Some(first) = questions.first() else { return Ok(()) };
        if !self.ask.map_or(Ok(false), |ask| ask(&questions))? {
            bail!("{}. To allow fetching from there, add {}", first.reason, flags(&questions, own));
        }
        self.places.extend(questions.into_iter().map(|question| question.place));
        Ok(())
    }
}

pub(super) fn follow_flag(place: &Place) -> String {
    format!("--follow {}", shell_word(&place.to_string()))
}

fn flags(questions: &[Question], own: &Place) -> String {
    const MAX_SHOWN: usize = 10;
    let flags: Vec<_> = questions.iter().take(MAX_SHOWN).map(|question| follow_flag(&question.place)).collect();
    let is_only_own = questions.iter().all(|question| question.place == *own);
    format!("{}{}", if is_only_own { "--yes, or " } else { "" }, flags.join(" "))
}

//! A filter as a query, for a search, for metrics and for a census alike.

use cubby_sdk::Result;
use serde_json::{Map, Value, json};

use super::derived::Derived;
use super::dsl::{all, any, doc_count, exists, not};
use super::levels::Levels;
use super::program::{Provider, Reading};
use super::since::Arrivals;
use super::text::Term;
use super::{OpenSearch, total_of};
use crate::level::Level;
use crate::query::condition::Condition;
use crate::query::{Dropped, Filter, Window};
use crate::sources::Coverage;

/// Up to this many entries all have their source read by the scripts. Past it, the index stands in.
pub const MOST_READ: u64 = 100_000;
/// How many of a filter's fields are looked for.
const MOST_CHECKED: usize = 16;

/// What is asked of the matches.
#[derive(Default)]
pub struct Needs<'a> {
    /// The fields that will be read.
    pub fields: &'a [String],
    /// An earlier window whose matches are wanted too.
    pub before: Option<Window>,
    /// The `next_since` of an earlier page, past which no entry is wanted.
    pub until: Option<&'a str>,
}

pub struct Selection<'a> {
    pub reading: Reading<'a>,
    pub terms: Vec<Term>,
    pub notes: Vec<String>,
    /// How many shards may hold matches, if fields are read.
    pub shards: u64,
    filter: &'a Filter,
    /// The filter's window, with the one before.
    window: Window,
    of_level: Value,
    /// The clauses for all but the time and the level: those that the index answers, and the others.
    indexed: Vec<Value>,
    exact: Vec<Value>,
    /// Why entries that arrived after `since` may be missing.
    lateness: Option<String>,
    next_since: String,
}

impl OpenSearch {
    pub(super) fn select<'a>(&'a self, filter: &'a Filter, needs: &Needs) -> Result<Selection<'a>> {
        let (mapping, mut notes) = (&self.mapping, Vec::new());
        for (argument, is_set) in [("`regex`", filter.regex.is_some()), ("`where`", filter.condition.is_some())] {
            if is_set {
                self.client.need_scripts(argument)?;
            }
        }
        if !filter.levels.is_empty() {
            self.rely_on(&mapping.level);
        }
        if filter.service.is_some() {
            self.rely_on(&mapping.service);
        }
        let Arrivals { clause: arrived, lateness, next_since } = self.arrivals(filter.since.as_deref(), needs.until)?;
        let terms = Term::all_of(filter, &mut notes)?;
        let window = Window { start: needs.before.map_or(filter.window.start, |before| before.start), ..filter.window };
        let levels = Levels::fetch(&self.client, mapping, mapping.within_or_timeless(window))?;
        let mut selection = Selection {
            of_level: if filter.levels.is_empty() { all([]) } else { levels.among(&filter.levels) },
            reading: Reading { source: self, levels, derived: Derived::new(filter)?, uses_index: false },
            indexed: vec![arrived, self.of_service(filter)],
            exact: Vec::new(),
            shards: 1,
            terms,
            notes,
            filter,
            window,
            lateness,
            next_since,
        };
        let conditions = selection.add_fields()?;
        let mut names = needs.fields.to_vec();
        for name in conditions.iter().flat_map(Condition::fields) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        selection.add_terms(!names.is_empty())?;
        selection.add_conditions(conditions, &names)?;
        selection.reading.add_notes(&names, &mut selection.notes)?;
        Ok(selection)
    }
}

impl Selection<'_> {
    /// Adds the filter `fields`. Returns the parts of `where`, and those of `fields` that only a condition can ask.
    fn add_fields(&mut self) -> Result<Vec<Condition>> {
        let source = self.reading.source;
        let mut conditions = match &self.filter.condition {
            Some(Condition::All(parts)) => parts.clone(),
            other => other.iter().cloned().collect(),
        };
        for (name, value) in &self.filter.fields {
            let provider = self.reading.provider(name);
            let path = if let Provider::Written(path) = provider { path } else { name };
            let index_only = source.client.settings.index_only;
            let is_indexed = source.mapping.has(path) || index_only && source.mapping.is_in_flat_object(path);
            let is_mapped = is_indexed && provider != Provider::Derived;
            if !is_mapped {
                source.client.need_scripts(&format!("`fields` on {name:?}, which no index maps,"))?;
            }
            if !is_mapped && (provider != Provider::Written(path) || path == "route") {
                conditions.push(Condition::equals(name, value));
                continue;
            }
            let (quick, whole) = source.field(path, value, &mut self.notes)?;
            if is_mapped && (provider == Provider::Written(path) || index_only) {
                self.indexed.push(quick);
                self.exact.push(whole);
            } else {
                // The value may also be a pair in the message, or a built-in field's own spelling.
                self.exact.push(any([whole, self.reading.clause(&Condition::equals(name, value))?]));
            }
        }
        Ok(conditions)
    }

    /// Adds `keyword` and `regex`, and finds out whether every entry can be read.
    fn add_terms(&mut self, reads_fields: bool) -> Result<()> {
        let source = self.reading.source;
        let scope = all([all(self.indexed.clone()), self.lenient(self.window)]);
        if source.client.settings.index_only {
            if let Some((keyword, term)) = self.filter.keyword.as_ref().zip(self.terms.first()) {
                self.indexed.push(term.in_index(source, keyword, &scope)?);
            }
            return Ok(());
        }
        let narrowing: Vec<_> = self.terms.iter().filter(|term| term.has_words()).collect();
        if reads_fields || !narrowing.is_empty() {
            let reply = source.client.search(json!({"size": 0, "track_total_hits": MOST_READ + 1, "query": scope}))?;
            let shards = |which: &str| reply["_shards"][which].as_u64().unwrap_or(0);
            self.shards = shards("total").saturating_sub(shards("skipped")).max(1);
            self.reading.uses_index = total_of(&reply) > MOST_READ;
        }
        for term in narrowing.iter().filter(|_| self.reading.uses_index) {
            let (clause, blind_spots) = term.narrowing(source, &scope, narrowing.len())?;
            self.indexed.push(clause);
            self.notes.push(format!(
                "Over {MOST_READ} entries pass the other filters, so {blind_spots}. Narrow the window or the service \
                 to have every entry read."
            ));
        }
        self.exact.extend(self.terms.iter().map(|term| term.clause(&source.mapping)));
        Ok(())
    }

    /// Those that need no derived field come first, so that fewer entries are fetched for the others.
    fn add_conditions(&mut self, conditions: Vec<Condition>, names: &[String]) -> Result<()> {
        let is_derived = |name: &String| self.reading.derived.provides(name);
        let derived_names: Vec<String> = names.iter().filter(|name| is_derived(name)).cloned().collect();
        let (later, first): (Vec<_>, Vec<_>) =
            conditions.into_iter().partition(|condition| condition.fields().iter().any(is_derived));
        if !first.is_empty() {
            self.exact.push(self.reading.clause(&Condition::All(first))?);
        }
        if !derived_names.is_empty() {
            let scope = self.query(self.window);
            self.reading.derived.fetch(self.reading.source, self.filter, &derived_names, scope)?;
        }
        if !later.is_empty() {
            self.exact.push(self.reading.clause(&Condition::All(later))?);
        }
        Ok(())
    }

    fn lenient(&self, window: Window) -> Value {
        let no_level = not(self.reading.levels.among(&Level::ALL));
        all([self.reading.source.mapping.within_or_timeless(window), any([self.of_level.clone(), no_level])])
    }

    fn content(&self) -> Value {
        all(self.indexed.iter().chain(&self.exact).cloned())
    }

    /// It also takes in the entries that lack only a time or a level, to count them. [`Self::strict`] drops those.
    pub fn query(&self, window: Window) -> Value {
        all([self.content(), self.lenient(window)])
    }

    pub fn strict(&self, window: Window) -> Value {
        all([self.reading.source.mapping.within(window), self.of_level.clone()])
    }

    /// The matches at any time.
    pub fn timeless(&self) -> Value {
        all([self.content(), self.of_level.clone()])
    }

    /// The aggregations `each` over the matches in `window`, under "matches", and those for [`Self::dropped`].
    pub fn aggregations(&self, window: Window, each: Map<String, Value>) -> Value {
        let (mapping, own) = (&self.reading.source.mapping, self.filter.window);
        json!({
            "matches": {"filter": self.strict(window), "aggs": each},
            "no_time": {"filter": if own.is_set() { not(exists(&mapping.time)) } else { any([]) }},
            "no_level": {"filter": all([not(self.of_level.clone()), mapping.within_or_timeless(own)])},
        })
    }

    pub fn dropped(reply: &Value) -> Dropped {
        let counts = &reply["aggregations"];
        Dropped { no_time: doc_count(&counts["no_time"]), no_level: doc_count(&counts["no_level"]) }
    }

    /// Runs one aggregation over the matches of both windows. Its result is at `aggregations.matches.result`,
    /// and the counts by service in the filter's own window are at `aggregations.own`.
    pub fn aggregate(&self, aggregation: Value) -> Result<Value> {
        let source = self.reading.source;
        let mut aggs = self.aggregations(self.window, Map::from_iter([("result".into(), aggregation)]));
        aggs["own"] = json!({"filter": self.strict(self.filter.window), "aggs": source.by_service(&json!({}))});
        source.client.search(json!({"size": 0, "query": self.query(self.window), "aggs": aggs}))
    }

    pub fn coverage(self, total: u64) -> Result<Coverage> {
        let source = self.reading.source;
        let unseen_fields = self.unseen_fields(total)?;
        let mut coverage = Coverage { unseen_fields, ..source.coverage(self.notes) };
        // A later call would pass over what this one failed to read.
        coverage.next_since = source.client.shortfalls().is_empty().then_some(self.next_since);
        if let Some(lateness) = self.lateness {
            coverage.is_partial = true;
            coverage.notes.push(lateness);
        }
        Ok(coverage)
    }

    /// A template may map a field that no entry has, and an entry may have one that no index maps.
    fn unseen_fields(&self, total: u64) -> Result<Vec<String>> {
        let source = self.reading.source;
        let mut unseen = Vec::new();
        if !source.client.shortfalls().is_empty() {
            return Ok(unseen);
        }
        for name in self.filter.field_names().into_iter().take(MOST_CHECKED) {
            let is_seen = match self.reading.provider(&name) {
                Provider::Derived => self.reading.derived.was_seen(&name),
                Provider::Written(path) if source.mapping.has(path) || source.client.settings.index_only => {
                    total > 0 || source.finds(exists(path))?
                }
                Provider::Written(_) => {
                    let is_present = self.reading.clause(&Condition::is_present(&name))?;
                    source.finds(all([all(self.indexed.clone()), self.lenient(self.window), is_present]))?
                }
                _ => true,
            };
            if !is_seen && !unseen.contains(&name) {
                unseen.push(name);
            }
        }
        Ok(unseen)
    }
}

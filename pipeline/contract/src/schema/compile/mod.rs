//! Turns a schema of any dialect into a term.
//!
//! A schema is the conjunction of its keywords. This file follows references and reads the keywords that combine
//! schemas. [`keywords`] reads those about one type of value.

mod keywords;
mod tagged_union;

use std::{collections::HashMap, ptr};

use census_toolset::schema::{Dialect, Document, Target};
use serde_json::{Map, Value};

use super::{
    Undecided,
    term::{Term, TermId, Terms},
};

/// Subschemas, with every `$ref` written out. A few lines of references can stand for billions.
const MAX_UNFOLDED: u64 = 200_000;
const MAX_DEPTH: usize = 100;

type Schema = Map<String, Value>;
type Result<T> = std::result::Result<T, Undecided>;

pub(super) fn compile(document: &Document, terms: &mut Terms) -> Result<TermId> {
    if document.has_rebased_fragment() {
        return Err(Undecided::RebasedRef);
    }
    let mut compiler = Compiler { document, terms, targets: HashMap::new(), unfolded: 0, depth: 0 };
    let root = compiler.target(&document.root)?;
    if document.has_ref_loop() {
        return Err(Undecided::RefLoop);
    }
    Ok(root)
}

/// How far the target of a `$ref` has been compiled.
#[derive(Clone, Copy)]
enum Progress {
    /// With the recursion that stands for it, once something inside it has referred to it.
    Begun {
        recursion: Option<TermId>,
    },
    Done {
        id: TermId,
        unfolded: u64,
    },
}

struct Compiler<'a> {
    document: &'a Document,
    terms: &'a mut Terms,
    /// By address in the document, so that each target is compiled once, however it is referred to.
    targets: HashMap<*const Value, Progress>,
    /// The subschemas so far, with a target counted each time that it is referred to.
    unfolded: u64,
    depth: usize,
}

impl Compiler<'_> {
    fn is_at_least(&self, dialect: Dialect) -> bool {
        self.document.dialect >= dialect
    }

    fn count_subschemas(&mut self, count: u64) -> Result<()> {
        self.unfolded += count;
        if self.unfolded > MAX_UNFOLDED || self.depth > MAX_DEPTH {
            return Err(Undecided::TooLarge);
        }
        Ok(())
    }

    /// A schema that references may lead to.
    fn target(&mut self, target: &Value) -> Result<TermId> {
        let address = ptr::from_ref(target);
        match self.targets.get(&address).copied() {
            Some(Progress::Done { id, unfolded }) => {
                self.count_subschemas(unfolded)?;
                Ok(id)
            }
            Some(Progress::Begun { recursion }) => {
                let recursion = recursion.unwrap_or_else(|| self.terms.new_recursion());
                self.targets.insert(address, Progress::Begun { recursion: Some(recursion) });
                Ok(recursion)
            }
            None => {
                self.targets.insert(address, Progress::Begun { recursion: None });
                let unfolded_before = self.unfolded;
                let mut id = self.schema(target)?;
                if let Progress::Begun { recursion: Some(recursion) } = self.targets[&address] {
                    self.terms.define(recursion, id);
                    id = recursion;
                }
                self.targets.insert(address, Progress::Done { id, unfolded: self.unfolded - unfolded_before });
                Ok(id)
            }
        }
    }

    fn schema(&mut self, schema: &Value) -> Result<TermId> {
        self.count_subschemas(1)?;
        let schema = match schema {
            Value::Bool(true) => return Ok(TermId::TRUE),
            Value::Bool(false) => return Ok(TermId::FALSE),
            Value::Object(schema) => schema,
            _ => return Err(Undecided::NotASchema),
        };
        self.depth += 1;
        let mut parts = Vec::new();
        let reference = schema.get("$ref").and_then(Value::as_str);
        if let Some(reference) = reference {
            parts.push(self.reference(reference)?);
        }
        // Before 2019-09, the keywords beside a `$ref` are ignored.
        if reference.is_none() || self.is_at_least(Dialect::Draft2019) {
            self.scalar_keywords(schema, &mut parts);
            self.combining_keywords(schema, &mut parts)?;
            self.array_keywords(schema, &mut parts)?;
            self.object_keywords(schema, &mut parts)?;
        }
        self.depth -= 1;
        Ok(self.terms.and(parts))
    }

    fn reference(&mut self, reference: &str) -> Result<TermId> {
        match self.document.resolve(reference)? {
            Target::Local(target) => self.target(target),
            // A relative reference means something else under another `$id`.
            Target::Remote => {
                Ok(self.terms.add(Term::Opaque(format!("{reference} from {}", self.document.root["$id"]))))
            }
        }
    }

    /// The schema under a keyword. `None` if the keyword is absent, or came `since` a later dialect.
    fn subschema(&mut self, schema: &Schema, keyword: &str, since: Dialect) -> Result<Option<TermId>> {
        match schema.get(keyword) {
            Some(subschema) if self.is_at_least(since) => self.schema(subschema).map(Some),
            _ => Ok(None),
        }
    }

    /// The schemas listed under a keyword. `None` if it has no list.
    fn subschemas(&mut self, schema: &Schema, keyword: &str) -> Result<Option<Vec<TermId>>> {
        let Some(Value::Array(list)) = schema.get(keyword) else { return Ok(None) };
        let ids = list.iter().map(|subschema| self.schema(subschema)).collect::<Result<_>>()?;
        Ok(Some(ids))
    }

    /// For a keyword whose meaning depends on all around it. It cancels only if all of that is unchanged.
    fn opaque(&mut self, keyword: &str, schema: &Schema) -> TermId {
        let text = Value::Object(schema.clone()).to_string();
        let context = if text.contains("\"$ref\"") { self.document.text() } else { String::new() };
        self.terms.add(Term::Opaque(format!("{keyword} {:?} {text} {context}", self.document.dialect)))
    }

    fn combining_keywords(&mut self, schema: &Schema, parts: &mut Vec<TermId>) -> Result<()> {
        if has_any(schema, &["$dynamicRef", "$recursiveRef"]) {
            return Err(Undecided::DynamicRef);
        }
        if let Some(all) = self.subschemas(schema, "allOf")? {
            parts.extend(all);
        }
        if let Some(branches) = self.subschemas(schema, "anyOf")? {
            parts.push(self.terms.or(branches));
        }
        if let Some(branches) = self.subschemas(schema, "oneOf")? {
            parts.push(self.terms.or(branches.iter().copied()));
            if !tagged_union::is_tagged_union(self.terms, &branches) {
                parts.push(self.terms.at_most_one(&branches));
            }
        }
        if let Some(negated) = self.subschema(schema, "not", Dialect::Draft4)? {
            parts.push(negated.not());
        }
        if let Some(condition) = self.subschema(schema, "if", Dialect::Draft7)? {
            if let Some(then) = self.subschema(schema, "then", Dialect::Draft7)? {
                parts.push(self.terms.or([condition.not(), then]));
            }
            if let Some(otherwise) = self.subschema(schema, "else", Dialect::Draft7)? {
                parts.push(self.terms.or([condition, otherwise]));
            }
        }
        Ok(())
    }
}

fn has_any(schema: &Schema, keywords: &[&str]) -> bool {
    keywords.iter().any(|keyword| schema.contains_key(*keyword))
}
